package io.nvmeof.rdma.link.raw;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

class FrameCodecTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final MacAddress SENDER = MacAddress.parse("02:00:00:00:00:01");
    private static final MacAddress RECEIVER = MacAddress.parse("7c:fe:90:75:3c:d8");
    private static final String ADDRESSES = "7cfe90753cd8020000000001";
    private static final String AFTER_GRH = "0430ffff000000118000000568656c6c6f000000";
    private static final String GIDS = "fe80000000000000000000fffe000001fe800000000000007efe90fffe753cd8";

    private final MemorySegment memory = Arena.ofAuto().allocate(FrameCodec.MAX_FRAME_BYTES);
    private final FrameCodec receiver = new FrameCodec(RECEIVER, OptionalInt.empty());
    private final Frame received = new Frame();

    @Test
    void gidsAreLinkLocalEui64() {
        assertThat(RECEIVER.gid()).isEqualTo(Gid.parse("fe80::7efe:90ff:fe75:3cd8"));
        assertThat(MacAddress.of(RECEIVER.gid())).contains(RECEIVER);
        assertThat(MacAddress.of(Gid.parse("fe80::1"))).isEmpty();
        assertThat(SENDER).hasToString("02:00:00:00:00:01");
    }

    @Test
    void writesTheFrameWithAndWithoutATag() {
        CRC32 crc = new CRC32();
        crc.update(HEX.parseHex("ffffffffffffffff6fffffff00181bff" + GIDS + "0430ffffff" + AFTER_GRH.substring(10)));
        String rest =
                "89156680000000181b40" + GIDS + AFTER_GRH + HEX.toHexDigits(Integer.reverseBytes((int) crc.getValue()));

        assertThat(HEX.formatHex(encode(OptionalInt.empty()))).isEqualTo(ADDRESSES + rest);
        assertThat(HEX.formatHex(encode(OptionalInt.of(100)))).isEqualTo(ADDRESSES + "81006064" + rest);
    }

    @Test
    void readsAFrameWhateverFollowsIt() {
        byte[] bytes = encode(OptionalInt.empty());

        assertThat(decode(Arrays.copyOf(bytes, bytes.length + 4))).isNull();
        assertThat(received.isFrom(SENDER.gid())).isTrue();
        assertThat(received.trafficClass()).isEqualTo(TrafficClass.ofDscp(26));
        assertThat(received.payload().getString(received.payloadOffset())).isEqualTo("hello");
        assertThat(received.payloadLength()).isEqualTo(5);
    }

    @Test
    void dropsEveryShortenedFrame() {
        byte[] bytes = encode(OptionalInt.empty());
        for (int length = 0; length < bytes.length; length++) {
            assertThat(decode(Arrays.copyOf(bytes, length))).isEqualTo(Counter.DROP_MALFORMED);
        }
    }

    @Test
    void acceptsChangesOnlyInVariantFieldsAndWhereTheSocketFilters() {
        byte[] bytes = encode(OptionalInt.empty());
        IntStream accepted = IntStream.range(0, bytes.length).filter(index -> {
            byte[] changed = bytes.clone();
            changed[index] ^= 0x10;
            return decode(changed) == null;
        });

        assertThat(accepted).containsExactly(0, 1, 2, 3, 4, 5, 12, 13, 15, 16, 17, 21, 58);
    }

    private byte[] encode(OptionalInt vlan) {
        Frame frame = new Frame();
        Bth.put(frame.header(), Opcode.SEND_ONLY, 5, 0x11, 5, true);
        frame.setHeaderLength(Bth.LENGTH);
        frame.setPayload(Arena.ofAuto().allocateFrom("hello"), 0, 5);
        frame.setAddresses(SENDER.gid(), RECEIVER.gid());
        frame.setTrafficClass(TrafficClass.ecnCapable(TrafficClass.ofDscp(26)));
        int length = new FrameCodec(SENDER, vlan).encode(frame, memory.fill((byte) 0x55), 0);
        return memory.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE);
    }

    private Counter decode(byte[] bytes) {
        memory.copyFrom(MemorySegment.ofArray(bytes));
        return receiver.decode(received, memory, 0, bytes.length);
    }
}
