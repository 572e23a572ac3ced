"""Builds the kernels. A source that is named after an instruction set is compiled for it."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("nbfast")
SHARED = "nbfast._base._cython"  # memoryviews and other support code, which every kernel would repeat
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
        # The largest first, so that the cores finish together.
        self.extensions.sort(key=lambda extension: -Path(extension.sources[0]).stat().st_size)
        super().build_extensions()


def isa_of(name: str) -> str:
    return name.rpartition("_")[2]


def extension(name: str, sources: list[str]) -> Extension:
    return Extension(
        name,
        sources,
        depends=[header.as_posix() for header in SIMD.glob("*.h")],
        include_dirs=[SIMD.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
        extra_compile_args=FLAGS + ISA_FLAGS.get(isa_of(name), []),
        extra_link_args=LINK_FLAGS,
    )


def extensions() -> list[Extension]:
    sources = {
        ".".join(path.with_suffix("").parts): path.as_posix() for path in sorted(PACKAGE.rglob("*.pyx"))
    }
    kernels = [
        extension(name, [path]) for name, path in sources.items() if X86 or isa_of(name) not in ISA_FLAGS
    ]
    return cythonize(
        [extension(SHARED, []), *kernels],
        build_dir="build/sanitize" if SANITIZE else "build/cython",
        shared_utility_qualified_name=SHARED,
        nthreads=os.cpu_count(),
        compiler_directives={
            "language_level": 3,
            "boundscheck": SANITIZE,
            "initializedcheck": SANITIZE,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "binding": False,
            "show_performance_hints": not SANITIZE,
        },
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildKernels},
        options={"bdist_wheel": {"py_limited_api": "cp311"}} if ABI3 else {},
    )
