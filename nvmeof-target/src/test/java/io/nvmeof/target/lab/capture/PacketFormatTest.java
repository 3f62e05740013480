package io.nvmeof.target.lab.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.target.capture.CaptureFile;
import io.nvmeof.target.capture.CaptureFile.Packet;
import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.capture.CaptureStatus;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From a frame, through the ring, to the bytes of the file. */
class PacketFormatTest {
    private static final int ETHERNET_BYTES = 14;

    private final Frame frame = new Frame();
    private FakeDisk disk = new FakeDisk(Integer.MAX_VALUE);
    private Spool spool;

    @AfterEach
    void stop() {
        spool.stop();
        spool.free();
    }

    /** The last column has the offsets from the IP header that the ICRC takes as ones, up to the BTH's variant byte. */
    @ParameterizedTest
    @CsvSource({
        "ROCE_V2, 192.0.2.1, 192.0.2.2, 0800, 28, 1 8 10 11 26 27 32",
        "ROCE_V2, 2001:db8::1, 2001:db8::2, 86dd, 48, 1 2 3 7 46 47 52",
        "ROCE_V1, fe80::ff:fe00:1, fe80::ff:fe00:2, 8915, 40, 1 2 3 7 44"
    })
    void theIcrcIsThatOfTheMadeUpHeaders(
            Carrier.Protocol protocol, String from, String to, String type, int networkBytes, String variantBytes)
            throws IOException {
        start(CaptureOptions.DEFAULT, 1021);
        frame.setAddresses(Gid.parse(from), Gid.parse(to));
        put(new Carrier(protocol, Carrier.UNTAGGED), 0, null);

        ByteBuffer wire = finish().packets().getFirst().frame();
        assertThat(HexFormat.of().toHexDigits(wire.getShort(12))).isEqualTo(type);
        assertThat(wire.limit()).isEqualTo(ETHERNET_BYTES + networkBytes + Bth.LENGTH + 1024 + Icrc.LENGTH);
        byte[] covered = new byte[wire.limit() - ETHERNET_BYTES - Icrc.LENGTH];
        wire.get(ETHERNET_BYTES, covered);
        Stream.of(variantBytes.split(" ", -1)).forEach(offset -> covered[Integer.parseInt(offset)] = -1);
        if (!Gid.parse(from).isIpv4()) {
            covered[0] |= 0x0F;
        }
        CRC32 crc = new CRC32();
        crc.update(HexFormat.of().parseHex("ff".repeat(8)));
        crc.update(covered);
        assertThat(Integer.reverseBytes(wire.getInt(wire.limit() - Icrc.LENGTH)))
                .isEqualTo((int) crc.getValue());
    }

    @Test
    void aSnapLengthKeepsThePacketsStartAndItsLength() throws IOException {
        start(CaptureOptions.DEFAULT.withSnapBytes(514), 4096);
        put(Carrier.ROCE_V2, 0, null);

        Packet packet = finish().packets().getFirst();
        assertThat(packet.wireLength()).isEqualTo(54 + 4096 + Icrc.LENGTH);
        assertThat(packet.frame().limit()).isEqualTo(514);
        assertThat(packet.frame().get(513)).isEqualTo((byte) 0x5A);
    }

    @Test
    void aNoteGoesOnItsConnectionsNextPacketOrElseOnAFrameOfItsOwn() throws IOException {
        start(CaptureOptions.DEFAULT, 16);
        // In the future, so that no note grows old while the writer is idle.
        long timeNs = spool.epochNs() + TimeUnit.DAYS.toNanos(1);
        frame.setFlow(7);
        put(Carrier.NOTE, timeNs, "answered");
        frame.setFlow(8);
        put(Carrier.NOTE, timeNs, "silent");
        frame.setFlow(9);
        put(Carrier.ROCE_V2, timeNs, null);
        frame.setFlow(7);
        put(Carrier.ROCE_V2, timeNs, "dropped");
        put(Carrier.ROCE_V2, timeNs, null);

        List<Packet> packets = finish().packets();
        assertThat(packets)
                .extracting(Packet::comments)
                .containsExactly(List.of(), List.of("dropped", "answered"), List.of(), List.of("silent"));
        assertThat(packets.getLast().wireLength()).isEqualTo(ETHERNET_BYTES);
    }

    @Test
    void aStalledDiskHoldsNobodyUpAndTheFileTellsWhatItLacks() throws IOException {
        start(CaptureOptions.DEFAULT, 4096);
        int offered = 5000;
        int taken = 0;
        disk.stall();
        for (int i = 0; i < offered; i++) {
            taken += put(Carrier.ROCE_V2, i, null) ? 1 : 0;
        }
        disk.resume();
        spool.awaitRoom();
        put(Carrier.ROCE_V2, offered, null);

        CaptureFile file = finish();
        assertThat(file.packets()).hasSize(taken + 1);
        assertThat(file.lost())
                .isPositive()
                .isEqualTo(offered - taken)
                .isEqualTo(spool.status().lost());
        long expectedTime = 0;
        for (Packet packet : file.packets()) {
            expectedTime += packet.lostBefore();
            assertThat(packet.timeNs()).isEqualTo(expectedTime++);
        }
    }

    @Test
    void aFullDiskIsNamedAndLeavesWholePackets() throws IOException {
        disk = new FakeDisk(1_500_000);
        start(CaptureOptions.DEFAULT, 4096);
        for (int i = 0; i < 1000; i++) {
            put(Carrier.ROCE_V2, i, null);
        }

        CaptureStatus status = spool.whenEnded().join();
        assertThat(status.state()).isEqualTo(CaptureStatus.State.FAILED);
        assertThat(status.failure()).isEqualTo("cannot write the capture to a.pcapng: No space left on device");
        assertThat(finish().packets()).isNotEmpty().hasSize((int) status.records());
    }

    private void start(CaptureOptions options, int payloadBytes) throws IOException {
        spool = Spool.start(
                FileKind.CAPTURE,
                Path.of("a.pcapng"),
                disk,
                options,
                file -> new PacketFormat(file, List.of("test"), options.snapBytes()));
        Bth.put(frame.header(), Opcode.SEND_ONLY, payloadBytes, 17, 5, true);
        frame.setHeaderLength(Bth.LENGTH);
        frame.setPayload(Arena.ofAuto().allocate(payloadBytes).fill((byte) 0x5A), 0, payloadBytes);
        frame.setAddresses(Gid.parse("192.0.2.1"), Gid.parse("192.0.2.2"));
        frame.setTrafficClass(TrafficClass.ecnCapable(TrafficClass.ofDscp(26)));
    }

    private boolean put(Carrier carrier, long timeNs, String comment) {
        return PacketEntry.put(spool, new PacketEntry.Place(0, carrier), frame, Direction.OUT, timeNs, comment);
    }

    private CaptureFile finish() {
        spool.stop();
        return CaptureFile.parse(disk.contents());
    }
}
