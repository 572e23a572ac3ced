"""What only a real process shows: imports, streams, signals and memory caps."""

import gzip
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from command_line import COMMAND, ENVIRONMENT, make_table, save, spawn

import nbfast

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, devices and limits")


def without(*modules):
    return f"sys.modules.update(dict.fromkeys({modules}))"


def test_help_and_version_import_nothing_slow_or_optional():
    bare = without("pandas", "sklearn", "matplotlib", "openpyxl", "clevercsv", "chardet", "pyarrow")
    assert spawn("--version", prelude=bare) == (0, f"nbfast {nbfast.__version__}\n", "")
    assert "--groups" in spawn("evaluate", "--help", prelude=bare).out


@pytest.mark.parametrize(
    ("modules", "extras"),
    [(["xlrd"], "cli"), (["matplotlib"], "plot"), (["pandas", "matplotlib"], "cli,plot")],
)
def test_missing_extra_is_named_before_the_file_is_opened(modules, extras):
    result = spawn("select", "absent.csv", "--plot", "path.png", prelude=without(*modules))
    assert result.error.endswith(f'pip install ".[{extras}]"')


def test_ascii_console_without_matplotlib(tmp_path):
    table = save(tmp_path, make_table().rename(columns={"strong": "密度"}))
    result = spawn("select", *table, prelude=without("matplotlib"), PYTHONIOENCODING="ascii")
    assert (result.status, result.err) == (0, "") and r"\u5bc6\u5ea6" in result.out


def start(*arguments, **streams):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=ENVIRONMENT, text=True, **streams)


@on_linux
def test_closed_pipe(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with start("select", *save(tmp_path), stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        (line,) = process.stderr.read().splitlines()
    assert process.returncode == 141 and "closed the pipe" in line


@on_linux
def test_full_disk(tmp_path):
    full = "import os; os.dup2(os.open('/dev/full', os.O_WRONLY), 1)"
    assert "standard output: No space left" in spawn("select", *save(tmp_path), prelude=full).error


@on_linux
def test_ctrl_c(tmp_path):
    os.mkfifo(tmp_path / "slow")
    # Opening returns once the command reads; it then waits for the content.
    with start("select", tmp_path / "slow", stderr=subprocess.PIPE) as process, (tmp_path / "slow").open("w"):
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "nbfast: error: interrupted\n"
    assert process.returncode == 130


@on_linux
def test_progress_shows_on_a_terminal(tmp_path):
    screen, terminal = os.openpty()
    shown = b""
    with start("select", *save(tmp_path), stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # How a terminal ends.
            while block := os.read(screen, 4096):
                shown += block
        os.close(screen)
        assert "step 1" not in process.stdout.read()
    assert b"step 1" in shown


@on_linux
@pytest.mark.parametrize(
    ("rows", "message"),
    [(260_000, "limit of 50,000,000 cells"), (200_000, "out of memory: reading 40,000,000 cells")],
)
def test_oversized_file_under_a_memory_cap(tmp_path, rows, message):
    (tmp_path / "large.gz").write_bytes(gzip.compress((b"1," * 199 + b"2\n") * rows, 1))
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (1500 * 2**20,) * 2)"
    result = spawn(
        "select", tmp_path / "large.gz", prelude=cap, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
    )
    assert message in result.error


@on_linux
@pytest.mark.parametrize("module", ["numpy", "pandas"])
def test_ctrl_c_during_the_first_imports(tmp_path, module):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, sys\n"
        f"is_due = lambda event, details: event == 'import' and details[0] == {module!r}\n"
        "sys.addaudithook(lambda *event: is_due(*event) and signal.raise_signal(signal.SIGINT))\n"
    )
    environment = {**ENVIRONMENT, "PYTHONPATH": f"{tmp_path}:{ENVIRONMENT['PYTHONPATH']}"}
    for command in COMMAND, [Path(sys.executable).with_name("nbfast")]:
        done = subprocess.run([*command, "select", "a.csv"], env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (130, "nbfast: error: interrupted\n")


@on_linux
@pytest.mark.parametrize(
    ("command", "flag", "name"),
    [
        *(("select", "--output", f"out.{suffix}") for suffix in ("csv", "xlsx")),
        *(("select", "--plot", f"out.{suffix}") for suffix in ("png", "svg", "pdf")),
        ("fit", "--model", "out.model"),
    ],
)
@pytest.mark.parametrize("most", [0, 400])
def test_failed_write_names_the_file(tmp_path, command, flag, name, most):
    table = save(tmp_path)
    cap = (
        f"import matplotlib.font_manager, resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({most},) * 2)"
    )
    result = spawn(command, *table, flag, tmp_path / name, prelude=cap)
    assert result.error.startswith(f"nbfast: error: {tmp_path / name}: ")
    assert list(tmp_path.iterdir()) == table[:1]
