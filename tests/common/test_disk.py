import errno
import os

import pytest

from orch_common.disk import appearing, writing
from orch_common.errors import SetupError


def test_a_failed_write_keeps_the_earlier_file_and_leaves_nothing(tmp_path):
    (path := tmp_path / "report.html").write_text("earlier")
    with pytest.raises(SetupError, match="Free some space"), writing(path), appearing(path) as file:
        file.write_text("half")
        raise OSError(errno.ENOSPC, "")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_link_or_a_pipe_is_written_through_and_not_replaced(tmp_path):
    (link := tmp_path / "link").symlink_to("new/file")
    os.mkfifo(pipe := tmp_path / "pipe")
    with appearing(link) as file, appearing(pipe) as same:
        file.write_text("text")
    assert link.is_symlink() and link.read_text() == "text"
    assert same == pipe and pipe.is_fifo()
