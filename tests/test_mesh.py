import builtins
import io
import struct
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from somwidget import mesh
from somwidget.cli import main

SQUARE = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 1 2 3 4\n"
BOX = trimesh.creation.box((4, 2, 1))
EXPORTS = {
    "box.obj": BOX.export(file_type="obj").encode(),
    "binary.stl": BOX.export(file_type="stl"),
    "text.STL": BOX.export(file_type="stl_ascii").encode(),
    "binary.ply": BOX.export(file_type="ply"),
    "text.ply": BOX.export(file_type="ply", encoding="ascii"),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "triangles", "area"),
    [
        ("stanford_bunny.obj", 6598, 5.6654),
        ("bob_duck.obj", 10688, 5.7064),
        ("spot.obj", 1654, 5.528),
        ("blub_fish.obj", 1886, 8.1547),
        ("spot_quads.obj", 372, 8.25),
        ("negative_indices.obj", 12, 24),
        ("binary_solid_header.stl", 704, 9.3873),
        ("ascii_two_solids.stl", 32, 0.36724),
    ],
)
def test_real_meshes_open(shared_data, name, triangles, area):
    model = mesh.load(shared_data / "meshes" / name)
    assert (len(model.faces), model.area) == (triangles, pytest.approx(area, rel=1e-4))


@pytest.mark.parametrize("name", EXPORTS)
def test_every_format_gives_the_same_box(write, name):
    model = mesh.load(write(name, EXPORTS[name]))
    assert (len(model.vertices), len(model.edges), len(model.faces)) == (8, 18, 12)
    assert model.area == pytest.approx(28)


@pytest.mark.parametrize("name", ["box.obj", "text.STL", "text.ply"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \n\n  "),
        lambda text: text.replace(b" ", b"\t"),
        bytes.rstrip,
    ],
    ids=["bom", "crlf", "cr", "spaced", "tabs", "no-last-break"],
)
def test_text_files_open_however_they_were_saved(write, name, change):
    assert mesh.load(write(name, change(EXPORTS[name]))).area == pytest.approx(28)


def test_negative_indices_count_back_from_their_own_face(write):
    second = "o größe\nv 0 0 5\nv 3 0 5 # far\nv 0 2 5\nf -3/1 -2/2 \\\n-1/3\n"
    text = SQUARE.replace("1 2 3 4", "-4 -3 -2 -1") + second
    assert mesh.load(write("two.obj", text.encode("latin-1"))).area == pytest.approx(2 + 3)


def polygon_file(form, vertices, faces):
    """Return a name and content. PLY gets further properties before and after those needed."""
    if form == "obj":
        lines = [["v", *v] for v in vertices] + [["f", *(i + 1 for i in f)] for f in faces]
        return "a.obj", "".join(" ".join(map(str, line)) + "\n" for line in lines)
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(vertices)}\nproperty uchar red\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty short flags\n"
        "property list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
    )
    records = [("B3d", [7, *v]) for v in vertices]
    records += [(f"hB{len(f)}iB2f", [1, len(f), *f, 2, 0.5, 0.5]) for f in faces]
    if form == "ascii":
        return "a.ply", header + "".join(" ".join(map(str, r)) + "\n" for _, r in records)
    order = "<" if "little" in form else ">"
    return "a.ply", header.encode() + b"".join(struct.pack(order + c, *r) for c, r in records)


POLYGON_FORMS = ["obj", "ascii", "binary_little_endian", "binary_big_endian"]
OUTLINES = {
    "ell": [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)],
    "dart": [(0, 0), (2, 1), (4, 0), (2, 3)],
    "comb": [
        (0, 0),
        (2, 0),
        (5, 0),
        (5, 3),
        (4, 3),
        (4, 1),
        (3, 1),
        (3, 3),
        (2, 3),
        (2, 1),
        (0, 1),
    ],
    "keyhole": [(0, 0), (4, 0), (4, 4), (0, 4), (0, 0), (1, 1), (1, 3), (3, 3), (3, 1), (1, 1)],
}


def shoelace(outline):
    x, y = np.transpose(outline)
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


@pytest.mark.parametrize("form", POLYGON_FORMS)
@pytest.mark.parametrize("name", OUTLINES)
def test_a_concave_face_keeps_its_area_from_any_corner_in_any_plane(write, form, name):
    outline = np.array(OUTLINES[name], dtype=float)
    rng = np.random.default_rng(0)
    for start in range(len(outline)):
        for plane in (
            np.eye(3)[:2],
            np.eye(3)[:0:-1],
            np.linalg.qr(rng.normal(size=(3, 3)))[0][:2],
        ):
            face = np.roll(np.arange(len(outline)), start).tolist()
            model = mesh.load(write(*polygon_file(form, (outline @ plane).tolist(), [face])))
            assert model.area == pytest.approx(shoelace(outline))


def test_random_jagged_faces_keep_their_area(write):
    rng = np.random.default_rng(0)
    for size in rng.integers(5, 80, 40):
        angles = (np.arange(size) + rng.random(size)) * 2 * np.pi / size
        outline = rng.uniform(0.1, 1, (size, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        file = polygon_file("obj", np.c_[outline, np.ones(size)].tolist(), [range(size)])
        assert mesh.load(write(*file)).area == pytest.approx(shoelace(outline))


@pytest.mark.parametrize("form", POLYGON_FORMS)
@pytest.mark.parametrize("sizes", [(4, 3), (3, 4), (4, 3, 5)], ids=str)
def test_faces_may_differ_in_size(write, form, sizes):
    house = [[0, 0, 0], [2, 0, 0], [2, 2, 0], [1, 3, 0], [0, 2, 0]]
    faces = {3: [0, 1, 2], 4: [0, 1, 2, 4], 5: [0, 1, 2, 3, 4]}
    model = mesh.load(write(*polygon_file(form, house, [faces[size] for size in sizes])))
    assert model.area == pytest.approx(sum({3: 2, 4: 4, 5: 5}[size] for size in sizes))


def test_triangle_strips_are_a_surface(write):
    text = (
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
        "property float z\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n"
        "0 0 0\n2 0 0\n0 1 0\n2 1 0\n8 0 1 2 3 -1 0 1 2\n"
    )
    assert mesh.load(write("strips.ply", text)).area == pytest.approx(3)


def test_keywords_in_an_stl_name_are_not_geometry(write):
    named = EXPORTS["text.STL"].replace(b"solid", b"solid my solid vertex") + b"\n"
    assert mesh.load(write("two.stl", 2 * named)).area == pytest.approx(56)


def test_points_fall_by_area_and_keep_proportions(write):
    points = mesh.sample(write("box.obj", EXPORTS["box.obj"]), 20_000, random_state=1)
    np.testing.assert_allclose(points.min(axis=0), [0, 0.25, 0.375])
    np.testing.assert_allclose(points.max(axis=0), [1, 0.75, 0.625])
    on_faces = np.isclose(np.abs(points - 0.5), [0.5, 0.25, 0.125]).mean(axis=0)
    np.testing.assert_allclose(on_faces, np.array([4, 8, 16]) / 28, atol=0.01)


def test_the_seed_alone_decides_the_points():
    first, again, other = (mesh.sample(mesh.shape("cone"), 9, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_stray_vertex_does_not_shrink_the_model(write):
    points = mesh.sample(write("stray.obj", SQUARE + "v 99 99 99\n"))
    assert np.ptp(points[:, 0]) > 0.99


@pytest.mark.parametrize("suffix", ["obj", "ply"])
def test_a_point_cloud_is_used_as_it_is(write, suffix):
    cloud = np.array([[0, 0, 0], [4, 2, 0], [4, 2, 0], [1, 1, 2.0]])
    lines = "".join(f"v {x} {y} {z}\n" for x, y, z in cloud)
    content = lines if suffix == "obj" else trimesh.PointCloud(cloud).export(file_type="ply")
    points = mesh.sample(write(f"cloud.{suffix}", content), n=2)
    np.testing.assert_allclose(points, cloud / 4 + [0, 0.25, 0.25])


def test_files_that_a_mesh_names_are_never_opened(write, monkeypatch):
    other = write("other.mtl", "newmtl a\n")
    texture = f"comment TextureFile {other}\nelement vertex".encode()
    files = [
        write("a.obj", f"mtllib other.mtl\nusemtl a\n{SQUARE}"),
        write("a.ply", EXPORTS["text.ply"].replace(b"element vertex", texture)),
    ]
    opened, real = [], io.open
    for home in (io, builtins):
        monkeypatch.setattr(
            home, "open", lambda f, *a, **k: opened.append(str(f)) or real(f, *a, **k)
        )
    assert [mesh.load(file).area for file in files] == pytest.approx([2, 28])
    assert opened == [str(file) for file in files]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_cut_file_is_refused(write, name):
    content = EXPORTS[name].rstrip(b"\n")
    # Every corner is in use after OBJ's first few faces, and nothing counts the rest.
    end = content.index(b"\nf ") + 25 if name == "box.obj" else len(content) - 3
    for size in range(1, end, 7):
        if name != "box.obj" or not content[:size].endswith(b"\n"):
            with pytest.raises(ValueError, match=r"cut short|no vertices"):
                mesh.load(write(name, content[:size]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", "", "is empty"),
        ("a.obj", "<html>Not found</html>\n", "no vertices"),
        ("a.obj", SQUARE + "f 1 2 9\n", "vertex that does not exist"),
        ("a.obj", SQUARE + "f 0 1 2\n", "line 6"),
        ("a.obj", SQUARE + "f -9 1 2\n", "line 6"),
        ("a.obj", SQUARE.replace("v 2 0 0", "v 2,5 0 0"), "line 2"),
        ("a.obj", SQUARE.replace("v 2 0 0", "v nan 0 0"), "not finite"),
        ("a.obj", SQUARE.replace("1 2 3 4", "1 1 2"), "zero area"),
        ("a.obj", SQUARE.encode("utf-16"), "UTF-8"),
        ("a.stl", bytes(80) + b"\xff" * 4, "promises 4,294,967,295 triangles"),
        ("a.stl", bytes(84), "no vertices"),
        ("a.glb", SQUARE, r"\.obj, \.stl, \.ply"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(write, name, content, message):
    with pytest.raises(ValueError, match=message) as raised:
        mesh.load(write(name, content))
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)


def test_the_viewer_saves_three_models_to_a_row(write, tmp_path):
    files = [str(write(f"$_{name}$.obj", SQUARE)) for name in "abcd"]
    assert main(["mesh", *files, "--n", "50", "--out", str(tmp_path / "four.png")]) == 0
    with Image.open(tmp_path / "four.png") as picture:
        assert picture.size == (3 * 600, 2 * 630)


def test_the_viewer_runs_as_a_module_on_built_in_shapes(tmp_path):
    command = [sys.executable, "-m", "somwidget", "mesh", "--n", "9", "--out", tmp_path / "a.svg"]
    subprocess.run(command, check=True)
    assert all(name in (tmp_path / "a.svg").read_text("utf-8") for name in mesh.SHAPES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.obj"], "does not exist"),
        (["huge.stl"], "past the limit of 200 MB"),
        (["--n", "0"], "between 1 and"),
        (["--seed", "-1"], "at least 0"),
        (["--out", "a.obj"], "must end in"),
        (["--out", "absent/a.png"], "does not exist"),
        (["--n", "1"], "No window"),
    ],
)
def test_the_viewer_fails_with_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "huge.stl").open("wb") as file:
        file.truncate(mesh.MAX_BYTES + 1)
    assert main(["mesh", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
