// Package rig makes clusters for tests out of Linux namespaces.
//
// A host has its own network stack, name, process ids, /tmp, /run, /dev/shm and
// home, and sees the rest of this machine's files. A bridge joins the hosts to
// each other and to nothing else. The namespaces have no names, so any number of
// rigs run at once, and they vanish with the test's process however it ends.
//
// A rig needs root, iproute2 and util-linux. Cutting links needs nftables.
package rig
