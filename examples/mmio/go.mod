module example.com/mmio

go 1.26
