import runpy
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent

setup(
    name="tfx-dtype-guard",
    version=runpy.run_path(str(HERE / "tfx_dtype_guard" / "version.py"))["__version__"],
    description="A TFX component that stops a model whose labels and predictions don't fit",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    packages=find_packages(include=["tfx_dtype_guard*"]),
    package_data={"tfx_dtype_guard": ["py.typed", "report/*.jinja"]},
    python_requires=">=3.10",
    # TFX brings all of these. Its releases decide on TensorFlow, TFMA and Beam, so that we change none of them.
    install_requires=[
        "tfx>=1.16,<1.22",
        "click>=8.1",
        "jinja2>=3",
        "joblib>=1.2",
        "pydantic>=2.5",
        "zstandard>=0.18",
    ],
    extras_require={
        "onnx": ["tf2onnx>=1.17", "onnxruntime"],
        "tvm": ["apache-tvm>=0.27", "tflite"],
    },
    entry_points={"console_scripts": ["tfx-dtype-guard = tfx_dtype_guard.cli:main"]},
)
