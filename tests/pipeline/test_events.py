from varsure.pipeline.events import VARIABLE, read_new, tell


def test_an_event_is_read_once_and_only_when_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(path := tmp_path / "events"))
    tell("warning", text="two\nlines, 血圧")
    with path.open("rb") as reader, path.open("ab", buffering=0) as writer:
        writer.write(b'{"kind": "runn')
        assert read_new(reader) == [{"kind": "warning", "text": "two\nlines, 血圧"}]
        assert read_new(reader) == []
        writer.write(b'ing"}\n')
        assert read_new(reader) == [{"kind": "running"}]
