"""The scenarios that come with the package. Each YAML file in this folder is one."""

from pathlib import Path


def scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
