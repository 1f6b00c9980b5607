// Package atomicfile replaces a file whole or not at all.
package atomicfile

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// Write replaces a user's file, durably. It follows a symbolic link and keeps
// the permissions of a file that exists.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return replace(path, data, 0o666, func(f *os.File) error {
		if info, err := os.Stat(path); err == nil {
			return errors.Join(f.Chmod(info.Mode().Perm()), f.Sync())
		}
		return f.Sync()
	})
}

// WritePrivate replaces a file of the cache, whose readers check its content.
func WritePrivate(path string, data []byte) error {
	return replace(path, data, 0o600, func(*os.File) error { return nil })
}

func replace(path string, data []byte, perm fs.FileMode, finish func(*os.File) error) error {
	temp := filepath.Join(filepath.Dir(path), "."+strconv.FormatUint(rand.Uint64(), 36)+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err == nil {
		_, err = f.Write(data)
		if err = errors.Join(err, finish(f), f.Close()); err == nil {
			err = os.Rename(temp, path)
		}
	}
	if err == nil {
		return nil
	}
	os.Remove(temp)
	// The temporary name would mean nothing to the user.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
