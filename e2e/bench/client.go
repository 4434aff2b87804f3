package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"time"
)

// args are a call's arguments. They are encoded as JSON.
type args map[string]any

// client speaks MCP to a server over stdio, one request at a time. The SDK's
// client would take as much of the processor as the shim that is being measured.
type client struct {
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
	// listed is how long after its start the server had listed its tools.
	listed time.Duration
}

func connect(server *exec.Cmd) *client {
	c := &client{server: server, in: must(server.StdinPipe()), out: bufio.NewReader(must(server.StdoutPipe()))}
	c.listed = timed(func() {
		check(server.Start())
		c.request("initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": "bench", "version": "1"}}, "serverInfo")
		c.send(args{"method": "notifications/initialized"})
		c.request("tools/list", args{}, "inputSchema")
	})
	return c
}

func (c *client) send(message args) {
	message["jsonrpc"] = "2.0"
	check(json.NewEncoder(c.in).Encode(message))
}

// request fails unless the answer is a success that holds want.
func (c *client) request(method string, params args, want string) {
	line, answer := c.exchange(method, params)
	expect(answer != nil && !answer.IsError && bytes.Contains(line, []byte(want)), "%s %v should have given %q, but gave %.1000s", method, params["name"], want, line)
}

// outcome is what the benchmark needs of a result.
type outcome struct {
	IsError bool
	Meta    struct {
		Repoward struct{ Decision, Cursor string }
	} `json:"_meta"`
}

// exchange returns the answer's line, and its result if it has one.
func (c *client) exchange(method string, params args) ([]byte, *outcome) {
	c.lastID++
	c.send(args{"id": c.lastID, "method": method, "params": params})
	defer time.AfterFunc(time.Minute, func() { _ = c.server.Process.Kill() }).Stop()
	for {
		line, err := c.out.ReadBytes('\n')
		expect(err == nil, "%s did not answer %s: %v", c.server.Path, method, err)
		var answer struct {
			ID     int
			Method string
			Result *outcome
		}
		if check(json.Unmarshal(line, &answer)); answer.ID == c.lastID && answer.Method == "" {
			return line, answer.Result
		}
	}
}

func (c *client) call(tool string, arguments args, want string) {
	c.request("tools/call", args{"name": tool, "arguments": arguments}, want)
}

// decide fails unless repoward's decision on a call is this one. It returns the answer and its cursor.
func (c *client) decide(tool string, arguments args, decision string) (line []byte, cursor string) {
	line, answer := c.exchange("tools/call", args{"name": tool, "arguments": arguments})
	expect(answer != nil && answer.Meta.Repoward.Decision == decision, "%s should have given %s, but gave %.1000s", tool, decision, line)
	return line, answer.Meta.Repoward.Cursor
}

func (c *client) close() {
	c.in.Close()
	defer time.AfterFunc(5*time.Second, func() { _ = c.server.Process.Kill() }).Stop()
	_ = c.server.Wait() // the measurements are over
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}
