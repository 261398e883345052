"""The pythreejs objects of the 3D panel. They start empty; js/panels/three.ts fills them."""

import warnings
from typing import Any

import numpy as np

_POINT_VERTICES = """
attribute vec4 tint;
attribute float diameter;
varying vec4 shade;
void main() {
  shade = tint;
  gl_PointSize = diameter;
  gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
}
"""
_POINT_PIXELS = """
varying vec4 shade;
void main() {
  float radius = length(gl_PointCoord - 0.5);
  if (radius > 0.55) discard;
  gl_FragColor = vec4(shade.rgb, shade.a * (1.0 - smoothstep(0.4, 0.55, radius)));
}
"""


def make_scene() -> Any:
    """Return a renderer with a lit surface, its wireframe and a point cloud."""
    with warnings.catch_warnings():
        # pythreejs and its array traits use calls that traitlets has deprecated.
        warnings.simplefilter("ignore", DeprecationWarning)
        return _make_scene()


def _make_scene() -> Any:
    import pythreejs as three

    def thing(kind: Any, name: str, material: Any) -> Any:
        position = three.BufferAttribute(np.zeros((0, 3), np.float32), normalized=False)
        geometry = three.BufferGeometry(attributes={"position": position})
        return kind(geometry=geometry, material=material, name=name, frustumCulled=False)

    surface = three.MeshLambertMaterial(
        vertexColors="VertexColors",
        side="DoubleSide",
        polygonOffset=True,
        polygonOffsetFactor=1,
        polygonOffsetUnits=1,
    )
    wire = three.LineBasicMaterial(vertexColors="VertexColors", transparent=True)
    points = three.ShaderMaterial(
        vertexShader=_POINT_VERTICES,
        fragmentShader=_POINT_PIXELS,
        transparent=True,
        depthWrite=False,
    )
    # The lamp travels with the camera, so that no side of the mesh is ever dark. A directional
    # one would make the browser open widgets of its own for a shadow, which nobody could close.
    lamp = three.HemisphereLight(groundColor="#000000", position=(-4, 5, -1), intensity=0.85)
    camera = three.PerspectiveCamera(fov=25, near=0.1, far=50, position=(0, 0, 5), children=[lamp])
    things = [
        thing(three.Mesh, "surface", surface),
        thing(three.LineSegments, "wire", wire),
        thing(three.Points, "points", points),
    ]
    children = [camera, three.AmbientLight(intensity=0.3), *things]
    scene = three.Scene(children=children, background=None)
    return three.Renderer(scene, camera, alpha=True, clearOpacity=0, antialias=True)
