package io.nvmeof.rdma.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.wire.Icrc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A sender in virtual time, on a real socket whose refusals are scripted, with a plain socket as its peer. */
final class SenderTest {
    private static final int PATIENCE_MS = 10_000;
    private static final int PASS = 0;

    private final Gid local = Packet.randomLoopback();
    private final Gid remote = Packet.randomLoopback();
    private final VirtualTime time = new VirtualTime();
    private final Counters counters = new Counters();
    private final Arena payloads = Arena.ofAuto();
    private final List<MemorySegment> lent = new ArrayList<>();
    private DatagramSocket peer;
    private ScriptedOutlet outlet;
    private Sender sender;
    private boolean wantsWritable;

    @BeforeEach
    void open() throws IOException {
        peer = new DatagramSocket(Icrc.UDP_PORT, remote.toInetAddress());
        peer.setSoTimeout(PATIENCE_MS);
        peer.setReceiveBufferSize(1 << 20);
        openSender(local.toInetAddress());
    }

    @AfterEach
    void close() {
        sender.close();
        outlet.close();
        peer.close();
    }

    @Test
    void numbersTheSegmentsOfEachMessageAndSendsAllInOneCall() throws IOException {
        List<Packet> packets = new ArrayList<>(Packet.series(local, remote, 1024, 1024, 1022, 16, 16, 16, 1024, 1024));
        packets.add(packets.getLast().withTrafficClass(2));

        send(packets);

        expect(packets, outlet.port(), 0, 1, 2, 3, 0, 1, 0, 1, 0);
        assertThat(outlet.calls).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"16, 300, 64", "4096, 32, 15", "1024, 70, 62"})
    void keepsMessagesWithinTheKernelsLimits(int length, int count, int perMessage) throws IOException {
        List<Packet> packets = Packet.run(local, remote, count, length);

        send(packets);

        expect(
                packets,
                outlet.port(),
                IntStream.range(0, count).map(index -> index % perMessage).toArray());
    }

    @Test
    void copiesAnUnstablePayloadAtOnceAndForgetsAnUnusedClaim() throws IOException {
        List<Packet> packets = Packet.series(local, remote, 4096);
        Packet.series(local, remote, 64).getFirst().fill(sender.claim(0), payloads);
        Frame frame = sender.claim(0);
        MemorySegment memory = packets.getFirst().fill(frame, payloads);
        frame.markPayloadUnstable();

        sender.send(frame);
        memory.fill((byte) 0);
        sender.flush();

        expect(packets, outlet.port(), 0);
    }

    @Test
    void padsWithZerosWhereAnEarlierBatchLay() throws IOException {
        List<Packet> earlier = Packet.run(local, remote, 8, 64);
        send(earlier);
        expect(earlier, outlet.port(), IntStream.range(0, 8).toArray());

        for (int length : new int[] {1, 2, 3, 1021}) {
            List<Packet> padded = Packet.series(local, remote, length);
            send(padded);
            expect(padded, outlet.port(), 0);
        }
    }

    @Test
    void rejectsAPayloadBeyondItsMemory() {
        Frame frame = sender.claim(0);
        MemorySegment memory = Packet.series(local, remote, 1024).getFirst().fill(frame, payloads);
        frame.setPayload(memory, 512, 1024);

        assertThatThrownBy(() -> sender.send(frame)).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void keepsUnsentPacketsUntilThereIsRoom() throws IOException {
        List<Packet> packets = Packet.series(local, remote, 16, 1024, 1024, 4096);
        outlet.script.addAll(List.of(PASS, Libc.EAGAIN, PASS, Libc.EAGAIN));

        send(packets);
        assertThat(sender.claim(0)).isNull();
        sender.onWritable();
        assertThat(sender.claim(0)).isNull();
        assertThat(wantsWritable).isTrue();
        sender.onWritable();

        expect(packets, outlet.port(), 0, 0, 1, 0);
        assertThat(sender.claim(0)).isNotNull();
        assertThat(wantsWritable).isFalse();
    }

    @Test
    void aDamagedPacketStaysDamagedWhenItHasToWait() throws IOException {
        Packet packet = Packet.series(local, remote, 1024).getFirst();
        Frame frame = sender.claim(0);
        packet.fill(frame, payloads);
        outlet.script.add(Libc.EAGAIN);

        sender.sendDamaged(frame);
        sender.flush();
        sender.onWritable();

        byte[] intact = packet.onWire(outlet.port(), 0);
        DatagramPacket datagram = new DatagramPacket(new byte[intact.length], intact.length);
        peer.receive(datagram);
        assertThat(Arrays.mismatch(datagram.getData(), intact)).isEqualTo(intact.length - Icrc.LENGTH);
    }

    @Test
    void triesAgainWithoutAReportOfRoom() throws IOException {
        List<Packet> packets = Packet.series(local, remote, 1024);
        outlet.script.add(Libc.EAGAIN);

        send(packets);
        time.runFor(Duration.ofNanos(Sender.RETRY_NS));

        expect(packets, outlet.port(), 0);
        assertThat(sender.claim(0)).isNotNull();
    }

    @Test
    void leavesAStuckSocketUntilItDrains() throws IOException {
        List<Packet> packets = Packet.series(local, remote, 1024, 1024);
        outlet.script.addAll(Collections.nCopies(100, Libc.EAGAIN));

        send(packets);
        time.runFor(Duration.ofNanos(Sender.STALL_NS));
        expect(packets, outlet.sparePort, 0, 1);
        send(packets);
        expect(packets, outlet.sparePort, 0, 1);
        assertThat(wantsWritable).isTrue();

        outlet.script.clear();
        sender.onWritable();
        send(packets);
        expect(packets, outlet.port(), 0, 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {Libc.EIO, Libc.EINVAL})
    void sendsPlainlyForGoodOnceSegmentationIsRefused(int errno) throws IOException {
        List<Packet> packets = Packet.series(local, remote, 1024, 1024, 1024);
        outlet.script.add(errno);

        send(packets);
        send(packets);

        expect(packets, outlet.port(), 0, 0, 0);
        expect(packets, outlet.port(), 0, 0, 0);
        assertThat(counters).hasToString("");
    }

    @ParameterizedTest
    @ValueSource(ints = {Libc.EINVAL, Libc.EMSGSIZE})
    void dropsOnlyOversizedPacketsAndKeepsSegmenting(int errno) throws IOException {
        List<Packet> mostlyOversized = Packet.series(local, remote, 4096, 4096, 16);
        List<Packet> packets = Packet.series(local, remote, 1024, 1024);
        outlet.script.addAll(List.of(errno, Libc.EMSGSIZE, Libc.EMSGSIZE));

        send(mostlyOversized);
        send(packets);

        expect(List.of(mostlyOversized.getLast()), outlet.port(), 0);
        expect(packets, outlet.port(), 0, 1);
        assertThat(counters).hasToString("drop_over_mtu=2");
    }

    @Test
    void dropsOnlyWhatCannotBeSent() throws IOException {
        List<Packet> good = Packet.series(local, remote, 64);
        Gid loopbackBroadcast = Gid.parse("127.255.255.255");

        send(Stream.of(
                        good,
                        Packet.series(local, loopbackBroadcast, 64, 64),
                        Packet.series(local, Gid.parse("::1"), 64),
                        Packet.series(remote, remote, 64),
                        good)
                .flatMap(List::stream)
                .toList());

        expect(List.of(good.getFirst(), good.getFirst()), outlet.port(), 0, 0);
        assertThat(counters).hasToString("drop_unsendable=4");
    }

    @Test
    void aWildcardSendsFromEachFramesOwnAddress() throws IOException {
        outlet.close();
        openSender(InetAddress.ofLiteral("0.0.0.0"));
        List<Packet> packets = new ArrayList<>(Packet.series(local, remote, 64, 64));
        packets.addAll(Packet.series(Packet.randomLoopback(), remote, 64, 64));

        send(packets);

        expect(packets, outlet.port(), 0, 1, 0, 1);
    }

    private void openSender(InetAddress address) throws IOException {
        LocalAddress endpoint = new LocalAddress(address);
        UdpSocket socket = UdpSocket.open(endpoint, UdpOptions.DEFAULT);
        assertThat(socket.bind(0)).isZero();
        outlet = new ScriptedOutlet(socket);
        sender = new Sender(time.newLoop(), endpoint, counters, outlet, true, wanted -> wantsWritable = wanted);
    }

    /** Sends and flushes, and then spoils the payloads, as their owner may. */
    private void send(List<Packet> packets) {
        for (Packet packet : packets) {
            Frame frame = sender.claim(packet.trafficClass());
            lent.add(packet.fill(frame, payloads));
            sender.send(frame);
        }
        sender.flush();
        lent.forEach(memory -> memory.fill((byte) 0));
    }

    private void expect(List<Packet> packets, int sourcePort, int... ipv4Ids) throws IOException {
        for (int index = 0; index < packets.size(); index++) {
            DatagramPacket datagram = new DatagramPacket(new byte[8192], 8192);
            peer.receive(datagram);
            Packet packet = packets.get(index);

            assertThat(datagram.getSocketAddress())
                    .isEqualTo(new InetSocketAddress(packet.source().toInetAddress(), sourcePort));
            assertThat(Arrays.copyOf(datagram.getData(), datagram.getLength()))
                    .as("packet %d", index)
                    .isEqualTo(packet.onWire(sourcePort, ipv4Ids[index]));
        }
    }

    private static final class ScriptedOutlet implements SendingSocket {
        /** For each of the next calls an error number, or {@link #PASS} to let one message through. */
        final Deque<Integer> script = new ArrayDeque<>();

        int calls;
        int sparePort;
        private final UdpSocket socket;

        ScriptedOutlet(UdpSocket socket) {
            this.socket = socket;
        }

        @Override
        public int port() {
            return socket.port();
        }

        @Override
        public int send(long messagesAddress, int count) {
            calls++;
            if (script.isEmpty()) {
                return socket.send(messagesAddress, count);
            }
            int step = script.remove();
            return step == PASS ? socket.send(messagesAddress, 1) : -step;
        }

        @Override
        public SendingSocket openSpare() throws IOException {
            SendingSocket spare = socket.openSpare();
            sparePort = spare.port();
            return spare;
        }

        @Override
        public void close() {
            socket.close();
        }
    }
}
