package main

import (
	"encoding/binary"
	"os"
	"reflect"
	"syscall"
	"testing"
	"unsafe"
)

func TestTaxFree(t *testing.T) {
	patch(t, taxRate, func() int { return 0 })
	if got := withTax(1000); got != 1000 {
		t.Errorf("withTax(1000) = %d: the patch missed", got)
	}
}

// patch makes target jump to replacement, which must capture no variable.
func patch(t *testing.T, target, replacement func() int) {
	entry := reflect.ValueOf(target).UnsafePointer()
	// Functions are aligned, so the jump lies within one page.
	pageSize := os.Getpagesize()
	page := unsafe.Slice((*byte)(unsafe.Add(entry, -(int(uintptr(entry))%pageSize))), pageSize)
	if err := syscall.Mprotect(page, syscall.PROT_READ|syscall.PROT_WRITE|syscall.PROT_EXEC); err != nil {
		t.Fatal(err)
	}
	const jmp, size = 0xe9, 5
	distance := reflect.ValueOf(replacement).Pointer() - uintptr(entry) - size
	copy(unsafe.Slice((*byte)(entry), size), binary.LittleEndian.AppendUint32([]byte{jmp}, uint32(distance)))
}
