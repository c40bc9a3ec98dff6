package gitserver

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func newKey() ed25519.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	return must(key, err)
}

func (s *Server) startSSH() (stop func()) {
	identity, hostKey := newKey(), must(ssh.NewSignerFromKey(newKey()))
	accepted := must(ssh.NewPublicKey(identity.Public())).Marshal()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), accepted) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	// As real servers do, it has keys of several types, and a client must ask for the one that it knows.
	config.AddHostKey(must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))))
	config.AddHostKey(hostKey)

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s.SSHURL = "ssh://git@" + listener.Addr().String() + repository
	s.Identity = string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(identity, ""))))
	s.KnownHosts = knownhosts.Line([]string{listener.Addr().String()}, hostKey.PublicKey()) + "\n"

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { s.serveSSH(ctx, connection, config) })
		}
	})
	return func() {
		_ = listener.Close()
		cancel()
		running.Wait()
	}
}

func (s *Server) serveSSH(ctx context.Context, connection net.Conn, config *ssh.ServerConfig) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	_, channels, global, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for opened := range channels {
		channel, requests, err := opened.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var asked struct{ Command string }
			ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil
			if _ = request.Reply(ok, nil); ok {
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{s.run(ctx, asked.Command, channel)}))
				_ = channel.Close()
			}
		}
	}
}

// run never gives what a client has sent to a shell.
func (s *Server) run(ctx context.Context, asked string, channel ssh.Channel) (status uint32) {
	if asked != "git-upload-pack '"+repository+"'" {
		_, _ = fmt.Fprintf(channel.Stderr(), "no such repository: %s\n", strings.TrimPrefix(asked, "git-upload-pack "))
		return 128
	}
	s.polls.Add(1)
	command := s.command(ctx, "upload-pack", ".")
	command.Stdout, command.Stderr = channel, channel.Stderr()
	input := must(command.StdinPipe())
	go func() {
		sent := bufio.NewReader(channel)
		if start, _ := sent.Peek(len("0000want")); bytes.HasSuffix(start, []byte("want")) {
			s.fetches.Add(1)
		}
		_, _ = io.Copy(input, sent)
		_ = input.Close()
	}()
	if command.Run() != nil {
		return 128
	}
	return 0
}
