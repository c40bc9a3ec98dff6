package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/kustomization"
)

// fileFlags name the input of a command as kubectl's do.
type fileFlags struct {
	paths, kustomizations []string
}

func (f *fileFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "file, folder, or - for standard input; may be repeated")
	flags.StringArrayVarP(&f.kustomizations, "kustomize", "k", nil, "folder with a kustomization.yaml; may be repeated")
}

func (f *fileFlags) given() bool {
	return len(f.paths)+len(f.kustomizations) > 0
}

func (f *fileFlags) read(command *cobra.Command) ([]documents.Document, error) {
	found, err := documents.Read(command.InOrStdin(), command.ErrOrStderr(), f.paths...)
	if err != nil {
		return nil, err
	}
	for _, folder := range f.kustomizations {
		built, err := kustomization.Build(folder)
		if err != nil {
			return nil, err
		}
		found = append(found, built...)
	}
	return found, nil
}
