package io.nvmeof.rdma.link.socket;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Classic BPF. A is the accumulator, X the other register, and K an instruction's constant. */
public final class Bpf {
    public static final int LOAD_WORD_AT_K = 0x20;
    public static final int LOAD_SHORT_AT_K = 0x28;
    public static final int AND_K = 0x54;
    public static final int SHIFT_LEFT_K = 0x64;
    public static final int SHIFT_RIGHT_K = 0x74;
    public static final int MODULO_K = 0x94;
    public static final int XOR_X = 0xAC;
    public static final int MULTIPLY_X = 0x2C;
    public static final int COPY_A_TO_X = 0x07;
    public static final int RETURN_K = 0x06;
    public static final int RETURN_A = 0x16;

    private static final int JUMP_IF_EQUAL_K = 0x15;
    private static final int SKIP_IF_TRUE_SHIFT = 16;
    private static final int SKIP_IF_FALSE_SHIFT = 24;

    private Bpf() {}

    /** A little-endian {@code sock_filter}: a 16-bit code, two jump distances, and the constant. */
    public static long instruction(int code, int constant) {
        return (long) constant << Integer.SIZE | code;
    }

    /** Skips so many instructions if A equals the constant. */
    public static long skipIfEqual(int constant, int count) {
        return instruction(JUMP_IF_EQUAL_K, constant) | (long) count << SKIP_IF_TRUE_SHIFT;
    }

    public static long skipUnlessEqual(int constant, int count) {
        return instruction(JUMP_IF_EQUAL_K, constant) | (long) count << SKIP_IF_FALSE_SHIFT;
    }

    public static void attach(NativeSocket socket, SocketOption role, long[] program) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment code = arena.allocateFrom(JAVA_LONG, program);
            MemorySegment lengthAndPointer = arena.allocateFrom(JAVA_LONG, program.length, code.address());
            socket.set(role, lengthAndPointer);
        }
    }
}
