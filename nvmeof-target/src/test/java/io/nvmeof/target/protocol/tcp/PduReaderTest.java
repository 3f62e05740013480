package io.nvmeof.target.protocol.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class PduReaderTest implements PduReader.Handler {
    private static final int BOTH_DIGESTS = TcpPdu.FLAG_HEADER_DIGEST | TcpPdu.FLAG_DATA_DIGEST;

    private final UnsafeBuffer data = new UnsafeBuffer(new byte[32]);
    private final List<String> events = new ArrayList<>();

    @Test
    void theDataDigestIsTheOneInRfc3720() {
        byte[] stream = stream();
        // 32 bytes of ones, from the examples in appendix B.4.
        assertThat(HexFormat.of().formatHex(stream, 64, 68)).isEqualTo("43aba862");
    }

    @Test
    void readsTheSameHoweverTheStreamIsCut() throws PduException {
        byte[] stream = stream();
        for (int step = 1; step <= stream.length; step++) {
            events.clear();
            PduReader reader = newReader();
            for (int at = 0; at < stream.length; at += step) {
                reader.feed(ByteBuffer.wrap(stream, at, Math.min(step, stream.length - at)));
            }
            assertThat(events).containsExactly("7 32 true", "5 0 true");
            assertThat(data.byteArray()).containsOnly(-1);
        }
    }

    @Test
    void noFlippedBitPassesUnlessItIsPadding() {
        for (int bit = 0; bit < stream().length * Byte.SIZE; bit++) {
            byte[] stream = stream();
            int index = bit / Byte.SIZE;
            stream[index] ^= (byte) (1 << (bit % Byte.SIZE));
            events.clear();
            try {
                newReader().feed(ByteBuffer.wrap(stream));
            } catch (PduException e) {
                events.add(e.getMessage());
            }
            boolean isPadding = index >= 28 && index < 32;
            assertThat(events.equals(List.of("7 32 true", "5 0 true"))).isEqualTo(isPadding);
        }
    }

    @Override
    public MutableDirectBuffer onData(DirectBuffer header, int dataBytes) {
        data.setMemory(0, data.capacity(), (byte) 0);
        return data;
    }

    @Override
    public void onPdu(DirectBuffer header, int dataBytes, boolean intact) {
        events.add(header.getByte(TcpPdu.TYPE) + " " + dataBytes + " " + intact);
    }

    @Override
    public void onTermination(String reason) {
        events.add(reason);
    }

    private PduReader newReader() {
        PduReader reader = new PduReader(this);
        reader.expectDigests(BOTH_DIGESTS);
        return reader;
    }

    /** A data PDU whose data starts at byte 32, then a response. */
    private static byte[] stream() {
        PduWriter writer = PduBytes.newWriter();
        byte[] ones = new byte[32];
        Arrays.fill(ones, (byte) -1);
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        writer.configure(BOTH_DIGESTS, 3);
        writer.begin(TcpPdu.TYPE_C2H_DATA, TcpPdu.FLAG_LAST);
        stream.writeBytes(PduBytes.finish(writer, ones));
        writer.begin(TcpPdu.TYPE_RESPONSE, 0);
        stream.writeBytes(PduBytes.finish(writer, new byte[0]));
        return stream.toByteArray();
    }
}
