package io.nvmeof.target.capture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A pcapng file, read back strictly: every block must be whole, and begin and end with its length. */
public record CaptureFile(List<String> interfaces, List<Packet> packets, long lost, String ending) {
    private static final int INTERFACE = 1;
    private static final int STATISTICS = 5;
    private static final int PACKET = 6;

    private static final int COMMENT = 1;
    private static final int NAME = 2;
    private static final int FLAGS = 2;
    private static final int DROP_COUNT = 4;
    private static final int DROPPED = 5;

    public record Packet(
            int interfaceId,
            long timeNs,
            boolean outbound,
            ByteBuffer frame,
            int wireLength,
            List<String> comments,
            long lostBefore) {
        public boolean contains(String text) {
            return StandardCharsets.ISO_8859_1
                    .decode(frame.duplicate())
                    .toString()
                    .contains(text);
        }
    }

    public static CaptureFile read(Path file) throws IOException {
        return parse(Files.readAllBytes(file));
    }

    public static CaptureFile parse(byte[] bytes) {
        ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(file.getInt(0)).isEqualTo(0x0A0D_0D0A);
        List<String> interfaces = new ArrayList<>();
        List<Packet> packets = new ArrayList<>();
        long lost = 0;
        String ending = "";
        while (file.hasRemaining()) {
            int type = file.getInt();
            int length = file.getInt();
            ByteBuffer body = take(file, length - 3 * Integer.BYTES);
            assertThat(file.getInt()).isEqualTo(length);
            if (type == INTERFACE) {
                interfaces.addAll(texts(options(body.position(8), NAME)));
            } else if (type == PACKET) {
                packets.add(packet(body));
            } else if (type == STATISTICS) {
                lost = options(body.position(12), DROPPED).getFirst().getLong();
                ending = texts(options(body, COMMENT)).getFirst();
            }
        }
        return new CaptureFile(interfaces, packets, lost, ending);
    }

    private static Packet packet(ByteBuffer body) {
        int interfaceId = body.getInt();
        long timeNs = (long) body.getInt() << Integer.SIZE | Integer.toUnsignedLong(body.getInt());
        int keptLength = body.getInt();
        int wireLength = body.getInt();
        ByteBuffer frame = take(body, keptLength).order(ByteOrder.BIG_ENDIAN);
        return new Packet(
                interfaceId,
                timeNs,
                options(body, FLAGS).getFirst().getInt() == 2,
                frame,
                wireLength,
                texts(options(body, COMMENT)),
                options(body, DROP_COUNT).stream()
                        .mapToLong(ByteBuffer::getLong)
                        .sum());
    }

    private static List<ByteBuffer> options(ByteBuffer from, int wanted) {
        ByteBuffer rest = from.slice().order(ByteOrder.LITTLE_ENDIAN);
        List<ByteBuffer> values = new ArrayList<>();
        while (rest.hasRemaining()) {
            int code = rest.getShort();
            ByteBuffer value = take(rest, rest.getShort());
            if (code == wanted) {
                values.add(value);
            }
        }
        return values;
    }

    private static List<String> texts(List<ByteBuffer> values) {
        return values.stream()
                .map(value -> StandardCharsets.UTF_8.decode(value).toString())
                .toList();
    }

    private static ByteBuffer take(ByteBuffer from, int length) {
        ByteBuffer part = from.slice(from.position(), length).order(ByteOrder.LITTLE_ENDIAN);
        from.position(from.position() + (length + 3 & ~3));
        return part;
    }
}
