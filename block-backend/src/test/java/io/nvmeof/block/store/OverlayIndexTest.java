package io.nvmeof.block.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.system.StoreException;
import org.junit.jupiter.api.Test;

class OverlayIndexTest {
    private static final long CHUNKS_IN_A_TIB = 1L << 28;

    /** Room for the paths to two distant chunks, but not to a third. */
    private static final long FEW_BYTES = 11 * 256;

    @Test
    void aFullIndexRefusesMoreAndKeepsWhatItHas() throws StoreException {
        OverlayIndex index = new OverlayIndex(CHUNKS_IN_A_TIB, FEW_BYTES);
        index.set(0, 1);
        index.set(CHUNKS_IN_A_TIB - 1, 2);
        assertThatExceptionOfType(StoreException.class)
                .isThrownBy(() -> index.set(CHUNKS_IN_A_TIB / 2, 3))
                .extracting(StoreException::status)
                .isEqualTo(BlockStatus.NO_SPACE);
        assertThat(index.get(CHUNKS_IN_A_TIB / 2)).isEqualTo(OverlayIndex.UNCHANGED);
        assertThat(index.get(CHUNKS_IN_A_TIB - 1)).isEqualTo(2);
        index.close();
    }

    @Test
    void zeroingAWholeDiskTakesNoRoomAndKeepsEachChunksPage() throws StoreException {
        OverlayIndex index = new OverlayIndex(CHUNKS_IN_A_TIB, FEW_BYTES);
        index.set(77, 5);
        index.zero(0, CHUNKS_IN_A_TIB);
        assertThat(index.get(77)).isEqualTo(~5);
        index.set(CHUNKS_IN_A_TIB / 2, 6);
        assertThat(index.get(CHUNKS_IN_A_TIB / 2 + 1)).isNegative();
        index.close();
    }
}
