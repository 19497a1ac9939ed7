package progress

// Reach sets how many bytes of the step are done, for work that counts them itself.
func (t *Task) Reach(done int64) {
	if t.bar != nil {
		t.bar.SetCurrent(done)
	}
}
