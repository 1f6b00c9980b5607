package delve

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// fromThisUser reports whether our user owns the other end of a loopback
// connection. Like Delve, it can tell only on Linux.
func fromThisUser(conn net.Conn) bool {
	if runtime.GOOS != "linux" {
		return true
	}
	// Without IPv6 there is no second table, and a socket in neither is refused.
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	return owns(os.Getuid(), string(v4)+string(v6), conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr))
}

// owns looks up a connected socket in the kernel's tables.
func owns(uid int, tables string, from, to *net.TCPAddr) bool {
	const local, remote, state, owner = 1, 2, 3, 7
	// A socket that has been closed shows as root's, whoever opened it.
	const established = "01"
	froms, tos := inTables(from), inTables(to)
	for line := range strings.Lines(tables) {
		if f := strings.Fields(line); len(f) > owner && f[state] == established && slices.Contains(froms, f[local]) && slices.Contains(tos, f[remote]) {
			return f[owner] == strconv.Itoa(uid)
		}
	}
	return false
}

// inTables spells an address as each table would, since an IPv6 socket can reach IPv4 too.
func inTables(address *net.TCPAddr) []string {
	var spellings []string
	for _, ip := range []net.IP{address.IP.To4(), address.IP.To16()} {
		var words string
		for word := range slices.Chunk(ip, 4) {
			words += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(word))
		}
		spellings = append(spellings, fmt.Sprintf("%s:%04X", words, address.Port))
	}
	return spellings
}
