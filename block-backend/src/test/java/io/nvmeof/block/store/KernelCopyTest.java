package io.nvmeof.block.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.api.BlockIo;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KernelCopyTest {
    private static final int PAGE = 4096;

    @Test
    void copiesTheMarkedWritesAndHandsBackThoseFromAMissingPageOn(@TempDir Path folder) throws IOException {
        Path path = Files.write(folder.resolve("image"), new byte[8 * PAGE]);
        try (Arena arena = Arena.ofConfined();
                FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemorySegment mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, 8 * PAGE, arena);
            file.truncate(4 * PAGE);
            Burst burst = new Burst();
            for (int block : new int[] {2, 1, 0, 6, 3}) {
                burst.add(
                        new BlockIo().write(block, 1, arena.allocate(PAGE).fill((byte) (10 + block)), 0, false), PAGE);
                burst.setDone(burst.size() - 1, block != 1);
            }

            KernelCopy.copyMarked(burst, mapping.address());

            assertThat(IntStream.range(0, 5).mapToObj(burst::isDone)).containsExactly(true, false, true, false, false);
            byte[] image = Files.readAllBytes(path);
            assertThat(IntStream.range(0, 4).map(block -> image[block * PAGE + PAGE - 1]))
                    .containsExactly(10, 0, 12, 0);
        }
    }
}
