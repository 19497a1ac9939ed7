package tree

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Named returns the sorted paths of the files, links and folders that have one of the names, in any letter case.
func (t *Tree) Named(names ...string) []string {
	// The first letter rules out most files. Another case of a letter beyond ASCII can be an ASCII one.
	var first [utf8.RuneSelf]bool
	anyFirst := false
	for _, name := range names {
		if name == "" || name[0] >= utf8.RuneSelf {
			anyFirst = true
		} else {
			first[name[0]|caseBit] = true
		}
	}
	return t.Search("named/"+strings.Join(names, "/"), func(name string) bool {
		return (anyFirst || name[0] >= utf8.RuneSelf || first[name[0]|caseBit]) &&
			slices.ContainsFunc(names, func(want string) bool { return strings.EqualFold(name, want) })
	})
}

// caseBit is all that tells an ASCII letter's two cases apart.
const caseBit = 'a' - 'A'

// Search is Find by name, and costs nothing when it is repeated and no name has changed. Calls with the same key must match the same names.
func (t *Tree) Search(key string, match func(name string) bool) []string {
	t.lockWalked()
	defer t.mutex.Unlock()
	found, known := t.searches[key]
	if !known {
		if t.searches == nil {
			t.searches = map[string][]string{}
		}
		found = t.find(func(_, name string) bool { return match(name) })
		t.searches[key] = found
	}
	return slices.Clone(found)
}

// Find returns the sorted paths of the files, links and folders that match. The function must not use the tree.
func (t *Tree) Find(match func(dir, name string) bool) []string {
	t.lockWalked()
	defer t.mutex.Unlock()
	return t.find(match)
}

func (t *Tree) find(match func(dir, name string) bool) (found []string) {
	for dir, folder := range t.folders {
		for _, names := range [...]string{folder.files, folder.dirs} {
			for name := range strings.SplitSeq(names, "/") {
				if name != "" && match(dir, name) {
					found = append(found, dir+"/"+name)
				}
			}
		}
	}
	slices.Sort(found)
	return found
}
