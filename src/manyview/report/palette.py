"""The colours of clusters, and other ones for labels."""

from colorsys import hls_to_rgb

_CLUSTERS = "#3b75c4 #ee8a22 #2fa37c #d6455d #8d62c9 #8a6240 #e27fc0 #7b858f #b5b021 #27b4cf"
_LABELS = "#1b1f7a #f2c40f #0b5d3b #ff7f6b #7a0f3d #8fd14f #9fc2ff #a33c00 #c400c4 #1f4f5c"


def colours(count: int, for_labels: bool = False) -> list[str]:
    """Ten that most readers can tell apart, then hues spread by the golden angle."""
    lightness, saturation = ((0.28, 0.7), 0.8) if for_labels else ((0.38, 0.5, 0.62), 0.6)
    more = (hls_to_rgb(at * 0.381966 % 1, lightness[at % len(lightness)], saturation) for at in range(count - 10))
    first = (_LABELS if for_labels else _CLUSTERS).split()[:count]
    return first + ["#" + "".join(f"{round(255 * part):02x}" for part in rgb) for rgb in more]
