package delve

import (
	"encoding/binary"
	"net"
	"testing"
)

func TestOwns(t *testing.T) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		t.Skip("the tables are those of a little-endian machine")
	}
	const tables = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:0929 0100007F:9001 01 00000000:00000000 00:00000000 00000000     0        0 11
   1: 0100007F:9001 0100007F:0929 01 00000000:00000000 00:00000000 00000000  1000        0 12
   2: 0100007F:9002 0100007F:0929 05 00000000:00000000 03:00001700 00000000     0        0 0
   0: 0000000000000000FFFF00000100007F:9003 0000000000000000FFFF00000100007F:0929 01 00000000:00000000 00:00000000 00000000  1000 0 13
   1: 00000000000000000000000001000000:9004 00000000000000000000000001000000:0929 01 00000000:00000000 00:00000000 00000000  1000 0 14
`
	for _, tt := range []struct {
		name, ip  string
		port, uid int
		want      bool
	}{
		{"ours", "127.0.0.1", 0x9001, 1000, true},
		{"another user's, though our end is ours", "127.0.0.1", 0x9001, 0, false},
		{"closed", "127.0.0.1", 0x9002, 0, false},
		{"IPv4 from an IPv6 socket", "127.0.0.1", 0x9003, 1000, true},
		{"IPv6", "::1", 0x9004, 1000, true},
		{"unknown", "127.0.0.1", 0x9005, 1000, false},
	} {
		ip := net.ParseIP(tt.ip)
		if got := owns(tt.uid, tables, &net.TCPAddr{IP: ip, Port: tt.port}, &net.TCPAddr{IP: ip, Port: 2345}); got != tt.want {
			t.Errorf("%s: got %t", tt.name, got)
		}
	}
}
