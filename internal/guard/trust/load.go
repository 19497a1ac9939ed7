package trust

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

// PathVariable holds the project's root while Compose files are interpolated.
const PathVariable = "AGENTBOX_PROJECT_PATH"

// model is Compose files after merging, as plain YAML values.
type model = map[string]any

// Load merges the Compose files. It takes every file from the definition, not from the project.
func (d *Definition) Load(ctx context.Context, options ...func(*loader.Options)) (*types.Project, error) {
	details := d.details()
	merge := merger{Definition: d, options: options, lookup: details.LookupEnv}
	merged, err := d.remembered(details.Environment, func() (model, error) { return merge.files(ctx, details, nil) })
	if err != nil {
		return nil, err
	}
	err = eachFile(merged, func(file fileUse) error {
		data, err := d.refer(file.path())
		if errors.Is(err, fs.ErrNotExist) && file.optional {
			file.set(os.DevNull)
			return nil
		} else if err != nil {
			return err
		}
		if file.isText {
			data = textfile.Decode(data)
		}
		staged, err := d.stage(data)
		file.set(staged)
		return err
	})
	if err != nil {
		return nil, err
	}
	if d.checkout.IsWorktree() {
		d.moveToWorktree(merged)
		details.WorkingDir = d.checkout.Root
	}
	preferDeployLimit(sections(merged["services"]))
	loaded, err := loader.ModelToProject(merged, loader.ToOptions(&details, append(options, d.name, loader.WithDiscardEnvFiles)), details)
	if err != nil {
		return nil, err
	}
	return loaded, d.refuseSwappedSources(loaded)
}

// preferDeployLimit lets the other spelling of pids_limit replace the core file's. Compose would refuse the two.
func preferDeployLimit(services iter.Seq2[string, model]) {
	for name, service := range services {
		if limit := section(section(section(service["deploy"])["resources"])["limits"])["pids"]; name == "agentbox" && limit != nil {
			service["pids_limit"] = limit
		}
	}
}

func (d *Definition) name(options *loader.Options) { options.SetProjectName(d.checkout.Name(), true) }

func (d *Definition) details() types.ConfigDetails {
	details := types.ConfigDetails{WorkingDir: d.project.Root, Environment: types.NewMapping(os.Environ())}
	details.Environment[PathVariable] = d.project.Root
	details.Environment["COMPOSE_PROJECT_NAME"] = d.checkout.Name()
	for _, name := range d.Config.ComposeFiles() {
		details.ConfigFiles = append(details.ConfigFiles, composeFile(filepath.Join(d.project.ConfigDir(), name), d.Config.Files[name].Data))
	}
	return details
}

// composeFile never has nil content, which Compose would read from disk.
func composeFile(path string, data []byte) types.ConfigFile {
	return types.ConfigFile{Filename: path, Content: append([]byte{}, textfile.Decode(data)...)}
}

// merger runs Compose's merge, with its reads from disk turned to the definition.
type merger struct {
	*Definition
	options []func(*loader.Options)
	lookup  func(string) (string, bool)
}

func (m merger) files(ctx context.Context, details types.ConfigDetails, parents []string) (model, error) {
	merged, err := m.once(ctx, details)
	if err != nil || merged["include"] == nil {
		return merged, err
	}
	included, err := m.includes(ctx, merged["include"], details, parents)
	if err != nil {
		return nil, err
	}
	details.ConfigFiles = append(included, details.ConfigFiles...)
	merged, err = m.once(ctx, details)
	delete(merged, "include")
	return merged, err
}

func (m merger) once(ctx context.Context, details types.ConfigDetails) (model, error) {
	details.ConfigFiles = slices.Clone(details.ConfigFiles)
	for i, file := range details.ConfigFiles {
		if file.Config != nil { // an included file, which is loaded already
			continue
		}
		text, err := m.prepare(file.Filename, file.Content)
		if err != nil {
			return nil, err
		}
		details.ConfigFiles[i].Content = text
	}
	extends := &extendsLoader{Definition: m.Definition, dir: details.WorkingDir}
	logrus.SetOutput(io.Discard) // Compose logs advice that is meant for its own command line
	merged, err := loader.LoadModelWithContext(ctx, details, append(m.options, m.name, func(options *loader.Options) {
		options.SkipInclude = true
		options.Interpolate.LookupValue = m.lookup
		options.ResourceLoaders = []loader.ResourceLoader{extends}
		options.Listeners = []loader.Listener{extends.announce}
	})...)
	if err != nil {
		return nil, m.pinpoint(details.ConfigFiles, err)
	}
	return merged, nil
}

// extendsLoader serves the files that `extends` names.
type extendsLoader struct {
	*Definition
	dir       string
	announced bool
}

func (l *extendsLoader) announce(_ string, extends map[string]any) {
	l.announced = extends["file"] != nil
}

// Accept claims only the file that Compose is about to load. It also asks about
// the paths in that file, and would leave those that we claim unresolved.
func (l *extendsLoader) Accept(string) bool { return l.announced }

func (l *extendsLoader) Load(_ context.Context, path string) (string, error) {
	l.announced = false
	path = hostpath.Resolve(l.dir, path)
	data, err := l.refer(path)
	if err == nil {
		data, err = l.prepare(path, textfile.Decode(data))
	}
	if err != nil {
		return "", fmt.Errorf("extends: %w", err)
	}
	return l.stage(data)
}

func (l *extendsLoader) Dir(path string) string { return filepath.Dir(hostpath.Resolve(l.dir, path)) }

// fileUse is a place in a model that names a file.
type fileUse struct {
	// owner and key say where, as in "service db" and "env_file".
	owner, key       string
	value            any
	set              func(path string)
	optional, isText bool
}

func (f fileUse) path() string { return filepath.Clean(fmt.Sprint(f.value)) }

// eachFile visits the files that Compose or the engine would read after the merge.
func eachFile(merged model, visit func(fileUse) error) error {
	var uses []fileUse
	for name, service := range sections(merged["services"]) {
		owner := "service " + name
		for _, entry := range list(service["env_file"]) {
			entry := section(entry)
			uses = append(uses, fileUse{owner, "env_file", entry["path"], func(path string) { entry["path"] = path }, entry["required"] == false, true})
		}
		labelFiles := list(service["label_file"])
		for i, path := range labelFiles {
			uses = append(uses, fileUse{owner, "label_file", path, func(path string) { labelFiles[i], service["label_file"] = path, labelFiles }, false, true})
		}
	}
	for _, kind := range []string{"config", "secret"} {
		for name, entry := range sections(merged[kind+"s"]) {
			if path := entry["file"]; path != nil {
				uses = append(uses, fileUse{kind + " " + name, "file", path, func(path string) { entry["file"] = path }, false, false})
			}
		}
	}
	for _, use := range uses {
		if err := visit(use); err != nil {
			return fmt.Errorf("%s: %s: %w", use.owner, use.key, err)
		}
	}
	return nil
}
