package cache

import (
	"os"
	"path/filepath"
	"time"
)

const (
	day = 24 * time.Hour
	// An item that nobody has used for this long is removed.
	lifetime = 14 * day
)

// MarkUsed keeps a file or folder of the cache from being trimmed.
func MarkUsed(path string) {
	if olderThan(path, day) {
		now := time.Now()
		_ = os.Chtimes(path, now, now) // at worst it is trimmed early
	}
}

// trim removes the unused items of each subfolder, at most once a day.
func (c *Cache) trim() {
	stamp := filepath.Join(c.dir, "trimmed")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < day {
		return
	}
	if write(stamp, nil) != nil {
		return
	}
	kinds, _ := os.ReadDir(c.dir)
	for _, kind := range kinds {
		items, _ := os.ReadDir(filepath.Join(c.dir, kind.Name()))
		for _, item := range items {
			if path := filepath.Join(c.dir, kind.Name(), item.Name()); olderThan(path, lifetime) {
				os.RemoveAll(path)
			}
		}
	}
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > age
}
