package io.nvmeof.rdma.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.zip.CRC32;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class IcrcTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final String ACK = "1100ffff00000011000000051f000001";
    private static final int SOURCE_PORT = 0xC000;
    private static final int MAX_PAYLOAD_BYTES = 4096;
    private static final int IDS = 1 << 16;

    private final Icrc icrc = new Icrc();
    private final SplittableRandom random = new SplittableRandom(4791);
    private final UnsafeBuffer memory = new UnsafeBuffer(ByteBuffer.allocateDirect(2 * MAX_PAYLOAD_BYTES));
    private final UnsafeBuffer headers = new UnsafeBuffer(HEX.parseHex(ACK));

    @BeforeEach
    void fillMemory() {
        memory.putBytes(0, randomBytes(memory.capacity()));
        setPath("192.0.2.1", "192.0.2.2");
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1, 192.0.2.2, 27200f68", "2001:db8::1, 2001:db8::2, d32f3885"})
    void reproducesKnownVectors(String source, String destination, String inWireOrder) {
        setPath(source, destination);

        assertThat(compute(0, 0)).isEqualTo(Integer.reverseBytes(HexFormat.fromHexDigits(inWireOrder)));
    }

    @Test
    void reproducesTheKnownVectorWithAGrh() {
        setPath("2001:db8::1", "2001:db8::2");

        assertThat(icrc.computeWithGrh(headers, headers.capacity(), memory.addressOffset(), 0))
                .isEqualTo(Integer.reverseBytes(0xb48e5849));
    }

    @Test
    void agreesWithTheDefinitionAtEveryLengthAndAlignmentWhateverTheVariantFieldsHold() {
        for (int length = 0; length <= MAX_PAYLOAD_BYTES; length++) {
            int offset = random.nextInt(64);
            int id = random.nextInt(IDS);
            byte[] transport = randomBytes(Bth.LENGTH + Integer.BYTES * random.nextInt(6));
            byte[] payload = new byte[length];
            memory.getBytes(offset, payload);
            int expected = byDefinition(ipv4Packet(id, transport, payload));
            headers.wrap(transport);
            long address = memory.addressOffset() + offset;

            assertThat(icrc.compute(id, headers, transport.length, address, length))
                    .isEqualTo(expected);
            assertThat(icrc.solveId(expected, random.nextInt(IDS), headers, transport.length, address, length))
                    .isEqualTo(id);
        }
    }

    @Test
    void ignoresCongestionMarks() {
        int unmarked = compute(0, 64);
        headers.putByte(Bth.DESTINATION_OFFSET, (byte) 0xC0);

        assertThat(compute(0, 64)).isEqualTo(unmarked);
    }

    @Test
    void exactCheckTellsIdsApart() {
        int sent = compute(7, 64);

        assertThat(matches(sent, 7, 64)).isTrue();
        assertThat(matches(sent, 8, 64)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1, 192.0.2.2", "2001:db8::1, 2001:db8::2"})
    void catchesEveryFlippedPayloadBit(String source, String destination) {
        setPath(source, destination);
        int length = 1024;
        int sent = compute(7, length);
        for (int bit = 0; bit < length * Byte.SIZE; bit++) {
            flip(bit);
            assertThat(matches(sent, 7, length)).isFalse();
            assertThat(solveId(sent, length)).isEqualTo(Icrc.NO_ID);
            flip(bit);
        }
    }

    @Test
    void catchesAnotherSender() {
        int sent = compute(0, 64);
        setPath("192.0.2.3", "192.0.2.2");

        assertThat(solveId(sent, 64)).isEqualTo(Icrc.NO_ID);
    }

    @Test
    void keepsSixteenBitsOfCheckingWhenTheIdIsHidden() {
        long passed = random.ints(16L * IDS)
                .filter(guess -> solveId(guess, 0) != Icrc.NO_ID)
                .count();

        assertThat(passed).isBetween(4L, 32L);
    }

    private void setPath(String source, String destination) {
        Gid from = Gid.parse(source);
        Gid to = Gid.parse(destination);
        icrc.setPath(from.high(), from.low(), to.high(), to.low(), SOURCE_PORT);
    }

    private int compute(int id, int length) {
        return icrc.compute(id, headers, headers.capacity(), memory.addressOffset(), length);
    }

    private boolean matches(int sent, int id, int length) {
        return sent == icrc.compute(id, headers, headers.capacity(), memory.addressOffset(), length);
    }

    private int solveId(int sent, int length) {
        return icrc.solveId(sent, 0, headers, headers.capacity(), memory.addressOffset(), length);
    }

    private void flip(int bit) {
        int index = bit / Byte.SIZE;
        memory.putByte(index, (byte) (memory.getByte(index) ^ (1 << (bit % Byte.SIZE))));
    }

    private byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** A packet up to its ICRC, with a random class, ECN field, TTL and checksums. */
    private byte[] ipv4Packet(int id, byte[] transport, byte[] payload) {
        int udpLength = 8 + transport.length + BitUtil.align(payload.length, 4) + Icrc.LENGTH;
        ByteBuffer packet = ByteBuffer.allocate(20 + udpLength - Icrc.LENGTH);
        packet.put((byte) 0x45).put(randomBytes(1)).putShort((short) (20 + udpLength));
        packet.putShort((short) id).putShort((short) 0x4000);
        packet.put(randomBytes(1)).put((byte) 17).put(randomBytes(2));
        packet.put(HEX.parseHex("c0000201c0000202c00012b7"));
        packet.putShort((short) udpLength).put(randomBytes(2));
        return packet.put(transport).put(payload).array();
    }

    private static int byDefinition(byte[] ipv4Packet) {
        int[] variantOffsets = {1, 8, 10, 11, 26, 27, 32};
        for (int offset : variantOffsets) {
            ipv4Packet[offset] = -1;
        }
        CRC32 crc = new CRC32();
        crc.update(HEX.parseHex("ffffffffffffffff"));
        crc.update(ipv4Packet);
        return (int) crc.getValue();
    }
}
