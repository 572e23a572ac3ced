"""Builds the kernels. A source that is named after an instruction set is compiled for it."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("nbfast")
SIMD = PACKAGE / "_kernels" / "simd"
PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")
TARGET = os.environ.get("ARCHFLAGS", "").strip() or PLATFORM
X86 = TARGET.endswith(("x86_64", "amd64")) and "arm64" not in TARGET  # a universal build is for both
ABI3 = not sysconfig.get_config_var("Py_GIL_DISABLED")  # free-threaded Python has no stable ABI
SANITIZE = os.environ.get("NBFAST_SANITIZE") == "1"

# Contracting a * b + c into one instruction would change distances from one processor to the next.
FLAGS = (
    ["/O2", "/fp:precise"] if MSVC else ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
)
LINK_FLAGS = []
if SANITIZE:
    LINK_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    FLAGS += [*LINK_FLAGS, "-O1", "-g1", "-fno-wrapv"]
elif not MSVC:
    FLAGS += ["-g0"]  # debug information would name the build folder

ISA_FLAGS = {
    "avx2": ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma", "-mtune=haswell"],
    "avx512": (
        ["/arch:AVX512"]
        if MSVC
        else ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma", "-mprefer-vector-width=512"]
    ),
}


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        if not MSVC:
            # Some interpreters pass on their own library folder, which no kernel needs.
            self.compiler.linker_so = [part for part in self.compiler.linker_so if "-rpath" not in part]
        super().build_extensions()


def isa_of(source: Path) -> str:
    return source.stem.rpartition("_")[2]


def kernel(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        depends=[header.as_posix() for header in SIMD.glob("*.h")],
        include_dirs=[SIMD.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
        extra_compile_args=FLAGS + ISA_FLAGS.get(isa_of(source), []),
        extra_link_args=LINK_FLAGS,
    )


setup(
    ext_modules=cythonize(
        [kernel(path) for path in sorted(PACKAGE.rglob("*.pyx")) if X86 or isa_of(path) not in ISA_FLAGS],
        build_dir="build/sanitize" if SANITIZE else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": SANITIZE,
            "initializedcheck": SANITIZE,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "show_performance_hints": not SANITIZE,
        },
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if ABI3 else {},
)
