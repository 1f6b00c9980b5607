module example.com/wipe

go 1.26
