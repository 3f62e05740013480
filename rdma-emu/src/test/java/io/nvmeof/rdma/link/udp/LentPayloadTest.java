package io.nvmeof.rdma.link.udp;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.LentRegion;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.wire.Opcode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.agrona.UnsafeApi;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Payloads that the kernel takes from their owner's pages, with checksums that were learnt before. */
final class LentPayloadTest {
    private final Station from = started();
    private final Station to = started();

    @AfterEach
    void close() {
        from.close();
        to.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1024, 2048, 4096})
    void aPayloadIsCopiedOnceAndThenSentInPlaceWithTheRightIcrc(int length) throws Exception {
        Packet packet = packet(0, length);
        Lender lender = new Lender(packet);

        for (int round = 0; round < 3; round++) {
            send(packet, lender, false);
        }

        assertThat(to.take(3)).containsOnly(packet);
        assertThat(lender.copies).isOne();
        assertThat(lender.bytesInPlace).isEqualTo(2 * length);
    }

    @Test
    void aChangeBehindTheOwnersBackCostsOnePacket() throws Exception {
        Packet before = packet(0, 4096);
        Packet after = new Packet(before.source(), before.destination(), 0, before.header(), "ab".repeat(4096));
        Lender lender = new Lender(before);
        send(before, lender, false);
        lender.memory.fill((byte) 0xAB);

        send(after, lender, false);
        send(after, lender, true);
        send(after, lender, false);

        assertThat(to.take(3)).containsExactly(before, after, after);
        assertThat(to.link().counters().get(Counter.DROP_BAD_ICRC)).isOne();
    }

    @Test
    void aPayloadThatHasGoneIsNotSent() throws Exception {
        Packet lost = packet(0, 4096);
        Packet next = packet(1, 4096);
        Lender lender = new Lender(lost);
        lender.gone = true;

        send(lost, lender, false);
        from.send(List.of(next));

        assertThat(to.take(1)).containsExactly(next);
    }

    @Test
    void norIsOneWhoseFileIsTruncatedAfterItsChecksumsWereLearnt(@TempDir Path folder) throws Exception {
        Packet lost = packet(0, 4096);
        Packet next = packet(1, 4096);
        try (FileChannel file = FileChannel.open(
                        folder.resolve("pages"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE);
                Arena arena = Arena.ofShared()) {
            Lender lender = new Lender(
                    file.map(FileChannel.MapMode.READ_WRITE, 0, 4096, arena).copyFrom(new Lender(lost).memory));
            send(lost, lender, false);
            file.truncate(0);
            lender.gone = true;

            send(lost, lender, false);
            from.send(List.of(next));

            assertThat(to.take(2)).containsExactly(lost, next);
            assertThat(lender.copies)
                    .as("it has asked the owner, which then fails the command")
                    .isEqualTo(2);
        }
    }

    private Packet packet(int psn, int length) {
        return Packet.of(from.address(), to.address(), Opcode.WRITE_ONLY, 18, psn, length);
    }

    private void send(Packet packet, Lender lender, boolean isRepeat) {
        from.run(() -> {
            Frame frame = requireNonNull(from.link().claim(0));
            packet.fill(frame, Arena.ofAuto());
            frame.setLentPayload(lender, 0, frame.payloadLength(), isRepeat);
            from.link().send(frame, 0);
            from.link().flush(0);
        });
    }

    private static Station started() {
        try {
            Reactor reactor = Station.newReactor();
            Station station = new Station(
                    reactor, UdpLink.open(reactor, Packet.randomLoopback().toInetAddress(), UdpOptions.DEFAULT));
            station.start();
            return station;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static final class Lender implements LentRegion {
        final MemorySegment memory;
        final Map<Long, Long> checksums = new HashMap<>();
        boolean gone;
        int copies;
        int bytesInPlace;

        Lender(Packet packet) {
            this(Arena.ofAuto()
                    .allocateFrom(ValueLayout.JAVA_BYTE, HexFormat.of().parseHex(packet.payload())));
        }

        Lender(MemorySegment memory) {
            this.memory = memory;
        }

        @Override
        public MemorySegment memory() {
            return memory;
        }

        @Override
        public long offset() {
            return 0;
        }

        @Override
        public boolean isLent() {
            return true;
        }

        @Override
        public long checksumAt(long offset) {
            return checksums.getOrDefault(offset, NO_CHECKSUM);
        }

        @Override
        public void learnChecksum(long offset, int checksum) {
            checksums.put(offset, Integer.toUnsignedLong(checksum));
        }

        @Override
        public boolean tryCopy(long offset, long destinationAddress, int length) {
            copies++;
            if (!gone) {
                UnsafeApi.copyMemory(memory.address() + offset, destinationAddress, length);
            }
            return !gone;
        }

        @Override
        public void onSentInPlace(int bytes) {
            bytesInPlace += bytes;
        }
    }
}
