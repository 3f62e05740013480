package io.nvmeof.block.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

final class BlockMailboxTest {
    private final List<String> wakeups = new ArrayList<>();
    private final BlockMailbox left = new BlockMailbox(() -> wakeups.add("left"));
    private final BlockMailbox right = new BlockMailbox(() -> wakeups.add("right"));
    private final List<Object> polled = new ArrayList<>();
    private int sequence;

    private void deliver(BlockMailbox... mailboxes) {
        BlockIoQueue queue = new BlockIoQueue();
        for (BlockMailbox mailbox : mailboxes) {
            BlockIo io = new BlockIo().deallocate(sequence++, 1);
            mailbox.expect(io);
            queue.add(io);
        }
        BlockMailbox.deliver(queue);
        assertThat(queue.isEmpty()).isTrue();
    }

    private int poll(BlockMailbox mailbox, int limit) {
        return mailbox.poll(
                io -> {
                    polled.add((int) io.block());
                    io.requireIdle();
                },
                limit);
    }

    @Test
    void routesEachOperationHomeInOrderAndWakesOncePerPoll() {
        deliver(left, left, right, left);
        deliver(left);
        assertThat(wakeups).containsExactly("left", "right");

        assertThat(poll(left, 3)).isEqualTo(3);
        deliver(left);
        assertThat(poll(left, 3)).isEqualTo(2);
        assertThat(poll(right, 3)).isEqualTo(1);

        assertThat(polled).containsExactly(0, 1, 3, 4, 5, 2);
        assertThat(wakeups).containsExactly("left", "right", "left");
    }
}
