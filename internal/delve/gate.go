package delve

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"
)

// A gate holds the user's address in Delve's place. Delve would serve whoever
// comes first, and an editor that polls a known port would run the program before
// the breakpoints are set. At the gate, it waits.
type gate struct {
	listener net.Listener
	// sameUser keeps Delve's own rule for loopback, which it cannot apply through the gate.
	sameUser bool
	stderr   io.Writer
	passing  sync.WaitGroup
}

// cutNetwork takes apart an address as Delve spells it.
func cutNetwork(listen string) (network, address string) {
	if path, ok := strings.CutPrefix(listen, "unix:"); ok {
		return "unix", path
	}
	return "tcp", listen
}

// CheckListen refuses a value of --listen that is no address.
func CheckListen(listen string) error {
	if network, address := cutNetwork(listen); network == "tcp" && listen != "" {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("--listen %s: give HOST:PORT, as in 127.0.0.1:2345, or unix:PATH", listen)
		}
	}
	return nil
}

func newGate(listen string, sameUser bool, stderr io.Writer) (*gate, error) {
	listener, err := net.Listen(cutNetwork(listen))
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	tcp, isTCP := listener.Addr().(*net.TCPAddr)
	if isTCP && !tcp.IP.IsLoopback() {
		fmt.Fprintf(stderr, "Warning: whoever reaches %s can run any code; connections are neither authenticated nor encrypted\n", tcp)
	}
	return &gate{listener: listener, sameUser: sameUser && isTCP && tcp.IP.IsLoopback(), stderr: stderr}, nil
}

// open passes each client on to the server, from now on.
func (g *gate) open(server string) {
	g.passing.Go(func() {
		for {
			client, err := g.listener.Accept()
			if err != nil {
				return
			}
			g.passing.Go(func() {
				defer client.Close()
				if err := g.pass(client, server); err != nil {
					fmt.Fprintf(g.stderr, "Closing the connection from %s: %v\n", client.RemoteAddr(), err)
				}
			})
		}
	})
}

func (g *gate) pass(client net.Conn, address string) error {
	if g.sameUser && !fromThisUser(client) {
		return errors.New("it is another user's; --dlv-flag=--only-same-user=false allows that")
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	// Either side may leave at any time, so an error is just the end.
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(client, server)
	return nil
}

// close gives the last answers of a server that has ended a moment to arrive.
func (g *gate) close() {
	g.listener.Close()
	passed := make(chan struct{})
	go func() {
		g.passing.Wait()
		close(passed)
	}()
	select {
	case <-passed:
	case <-time.After(time.Second):
	}
}
