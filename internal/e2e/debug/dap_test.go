package debug

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"slices"
	"strconv"
	"testing"
	"time"
)

// An editor speaks the Debug Adapter Protocol, as VS Code does.
type editor struct {
	t      *testing.T
	conn   net.Conn
	reader *bufio.Reader
	seq    int
	// events holds those that came while a response was awaited.
	events []message
	thread int
}

type message struct {
	Type, Event, Message string
	Success              bool
	Body                 json.RawMessage
}

// An object is the arguments of a request.
type object = map[string]any

// connect opens a session. The configuration is one from a launch.json.
func connect(t *testing.T, address string, configuration object) *editor {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	e := &editor{t: t, conn: conn, reader: bufio.NewReader(conn)}
	e.request("initialize", object{"adapterID": "go", "pathFormat": "path", "linesStartAt1": true, "columnsStartAt1": true}, nil)
	e.request(configuration["request"].(string), configuration, nil)
	e.await("initialized")
	return e
}

func (e *editor) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) read() message {
	e.t.Helper()
	e.check(e.conn.SetReadDeadline(time.Now().Add(2 * time.Minute)))
	header, err := textproto.NewReader(e.reader).ReadMIMEHeader()
	e.check(err)
	size, err := strconv.Atoi(header.Get("Content-Length"))
	e.check(err)
	body := make([]byte, size)
	_, err = io.ReadFull(e.reader, body)
	e.check(err)
	var m message
	e.check(json.Unmarshal(body, &m))
	return m
}

// request sends a request that must succeed, and decodes the response's body into reply.
func (e *editor) request(command string, arguments object, reply any) {
	e.t.Helper()
	e.seq++
	body, err := json.Marshal(object{"seq": e.seq, "type": "request", "command": command, "arguments": arguments})
	e.check(err)
	_, err = fmt.Fprintf(e.conn, "Content-Length: %d\r\n\r\n%s", len(body), body)
	e.check(err)
	m := e.read()
	for ; m.Type == "event"; m = e.read() {
		e.events = append(e.events, m)
	}
	if !m.Success {
		e.t.Fatalf("%s %v: %s %s", command, arguments, m.Message, m.Body)
	}
	if reply != nil {
		e.check(json.Unmarshal(m.Body, reply))
	}
}

// await returns the next event of one of the kinds.
func (e *editor) await(kinds ...string) message {
	e.t.Helper()
	for {
		if len(e.events) == 0 {
			e.events = append(e.events, e.read())
		}
		m := e.events[0]
		if e.events = e.events[1:]; slices.Contains(kinds, m.Event) {
			return m
		}
	}
}

// setBreakpoints replaces a file's breakpoints, and reports whether all could be set.
func (e *editor) setBreakpoints(file string, lines ...int) bool {
	e.t.Helper()
	breakpoints := []object{}
	for _, line := range lines {
		breakpoints = append(breakpoints, object{"line": line})
	}
	var reply struct{ Breakpoints []struct{ Verified bool } }
	e.request("setBreakpoints", object{"source": object{"path": file}, "breakpoints": breakpoints}, &reply)
	return !slices.Contains(reply.Breakpoints, struct{ Verified bool }{false})
}

// A frame is where the program stands.
type frame struct {
	ID, Line int
	Name     string
}

// resume sends configurationDone, continue or next, and returns the stack at
// which the program stops: none if it ends.
func (e *editor) resume(command string) []frame {
	e.t.Helper()
	e.request(command, object{"threadId": e.thread}, nil)
	m := e.await("stopped", "terminated")
	if m.Event == "terminated" {
		return nil
	}
	var stopped struct{ ThreadID int }
	e.check(json.Unmarshal(m.Body, &stopped))
	e.thread = stopped.ThreadID
	var reply struct{ StackFrames []frame }
	e.request("stackTrace", object{"threadId": e.thread}, &reply)
	return reply.StackFrames
}

// variables returns the title of a frame's pane of variables, and each "name = value" in it.
func (e *editor) variables(f frame) (title string, variables []string) {
	e.t.Helper()
	var scopes struct {
		Scopes []struct {
			Name               string
			VariablesReference int
		}
	}
	e.request("scopes", object{"frameId": f.ID}, &scopes)
	var reply struct {
		Variables []struct{ Name, Value string }
	}
	e.request("variables", object{"variablesReference": scopes.Scopes[0].VariablesReference}, &reply)
	for _, v := range reply.Variables {
		variables = append(variables, v.Name+" = "+v.Value)
	}
	return scopes.Scopes[0].Name, variables
}

func (e *editor) stop() {
	e.t.Helper()
	e.request("disconnect", object{"terminateDebuggee": true}, nil)
}
