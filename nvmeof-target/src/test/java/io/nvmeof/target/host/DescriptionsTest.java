package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.spec.Sqe;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DescriptionsTest {
    @ParameterizedTest
    @CsvSource({
        "0x0C, false, Verify of 1 block at LBA 0",
        "0x0C, true, Asynchronous Event Request",
        "0x19, false, Copy",
        "0x11, false, Reservation Acquire",
        "0x80, true, Format NVM",
        "0x02, true, Get Log Page 0x0",
        "0x80, false, I/O command 0x80",
        "0xC1, true, admin command 0xc1"
    })
    void namesEveryCommandThatTheTargetKnows(int opcode, boolean onAdminQueue, String words) {
        assertThat(Descriptions.of(Sqe.allocate().start(opcode, 1), onAdminQueue))
                .isEqualTo(words);
    }
}
