package io.nvmeof.target.protocol.tcp;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.zip.CRC32C;

/** Turns what a writer frames into arrays. */
public final class PduBytes {
    private PduBytes() {}

    public static PduWriter newWriter() {
        return new PduWriter(Arena.ofAuto().allocate(PduWriter.bytesFor(1), Long.BYTES));
    }

    /** Ends the PDU that was begun, with any data, and returns it. */
    public static byte[] finish(PduWriter writer, byte[] data) {
        try (Arena arena = Arena.ofConfined()) {
            if (data.length == 0) {
                writer.finish();
            } else {
                MemorySegment memory = arena.allocateFrom(ValueLayout.JAVA_BYTE, data);
                CRC32C crc = new CRC32C();
                crc.update(data);
                writer.finish(memory.address(), data.length, (int) crc.getValue());
            }
            ScriptedStream stream = new ScriptedStream();
            writer.writeTo(stream, StreamTap.NONE);
            return stream.takeOutput();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
