//go:build linux

package guest

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

func ask(t *testing.T, book *addressBook, name string, kind dnsmessage.Type) []dnsmessage.Resource {
	query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}}}).Pack()
	require.NoError(t, err)
	packed, err := answer(query, book)
	require.NoError(t, err)
	var reply dnsmessage.Message
	require.NoError(t, reply.Unpack(packed))
	return reply.Answers
}

func TestAnAnswerLeadsBackToItsName(t *testing.T) {
	book := newAddressBook()
	answers := ask(t, book, "Docs.Example.TEST.", dnsmessage.TypeA)
	require.Len(t, answers, 1)
	assert.Equal(t, "docs.example.test", book.host(netip.AddrFrom4(answers[0].Body.(*dnsmessage.AResource).A)))
	assert.Empty(t, ask(t, book, "docs.example.test.", dnsmessage.TypeAAAA))
	assert.Equal(t, "192.0.2.7", book.host(netip.MustParseAddr("192.0.2.7")))
	assert.True(t, book.address("app.localhost").IsLoopback())
}

func TestAFullAddressBookForgetsItsOldestName(t *testing.T) {
	book := newAddressBook()
	first := book.address("first.test")
	for i := range maxNames - 1 {
		assert.True(t, netip.MustParsePrefix("198.18.0.0/15").Contains(book.address(fmt.Sprint(i, ".test"))))
	}
	assert.Equal(t, first, book.address("last.test"))
	assert.Equal(t, "last.test", book.host(first))
	assert.NotEqual(t, first, book.address("first.test"))
	assert.Len(t, book.slots, maxNames)
}
