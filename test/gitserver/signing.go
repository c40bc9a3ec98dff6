package gitserver

// Key is one that git can sign with.
type Key interface {
	// GitConfig returns the arguments of git that select it.
	GitConfig() []string
}

// CommitSigned is like Commit, and signs the commit.
func (s *Server) CommitSigned(key Key, files map[string]string) (sha string) {
	s.Commit(files)
	s.Git(append(key.GitConfig(), "commit", "--amend", "--allow-empty", "--no-edit", "--gpg-sign")...)
	return s.Git("rev-parse", "HEAD")
}

// TagSigned gives the last commit a signed tag.
func (s *Server) TagSigned(key Key, name string) {
	s.Git(append(key.GitConfig(), "tag", "--sign", "--force", "--message=Release", name)...)
}
