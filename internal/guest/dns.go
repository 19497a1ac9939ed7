//go:build linux

package guest

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// ownAddress starts the range that is set aside for benchmarks, which no real host uses.
var ownAddress = netip.AddrFrom4([4]byte{198, 18, 0, 1})

const (
	maxNames  = 100_000
	answerTTL = 60
)

// addressBook gives each name a stand-in address, so that a connection can be
// traced back to the name. No query leaves the sandbox. When the book is full,
// the oldest name makes room.
type addressBook struct {
	mutex sync.Mutex
	names []string
	slots map[string]int
	added int
}

func newAddressBook() *addressBook { return &addressBook{slots: map[string]int{}} }

func firstStandIn() uint32 { return binary.BigEndian.Uint32(ownAddress.AsSlice()) + 1 }

func (b *addressBook) address(name string) netip.Addr {
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	slot, known := b.slots[name]
	if !known {
		if slot = b.added % maxNames; slot == len(b.names) {
			b.names = append(b.names, "")
		}
		delete(b.slots, b.names[slot])
		b.names[slot], b.slots[name] = name, slot
		b.added++
	}
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, firstStandIn()+uint32(slot))))
}

// host is the name that an address stands for, or else the address itself.
func (b *addressBook) host(address netip.Addr) string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if slot := binary.BigEndian.Uint32(address.AsSlice()) - firstStandIn(); slot < uint32(len(b.names)) {
		return b.names[slot]
	}
	return address.String()
}

func serveDNS(conn *net.UDPConn, book *addressBook) {
	packet := make([]byte, 1500)
	for {
		n, client, err := conn.ReadFromUDPAddrPort(packet)
		if err != nil {
			continue
		}
		if reply, err := answer(packet[:n], book); err == nil {
			_, _ = conn.WriteToUDPAddrPort(reply, client)
		}
	}
}

// answer gives an address for an A query, and no records for any other.
func answer(query []byte, book *addressBook) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	if name := strings.ToLower(strings.TrimSuffix(question.Name.String(), ".")); question.Type == dnsmessage.TypeA && name != "" {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: answerTTL},
			Body:   &dnsmessage.AResource{A: book.address(name).As4()},
		}}
	}
	return reply.Pack()
}
