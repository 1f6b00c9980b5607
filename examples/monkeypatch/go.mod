module example.com/monkeypatch

go 1.26
