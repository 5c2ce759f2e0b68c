from pathlib import Path


def data_folder(name: str) -> Path:
    """Locate `rules` or `templates`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "data" / name
    return installed if installed.is_dir() else package.parent / name
