package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.target.server.subsystem.NamespaceOptions;
import io.nvmeof.target.server.volume.Volume;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Reservation;
import io.nvmeof.target.spec.ReservationType;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A volume, apart from any namespace, and what may stand before its store. */
class VolumeTest {
    private final TwoPortRig rig = new TwoPortRig();

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void itKeepsItsFenceFromOneNamespaceToTheNextAndGrowsWithNone() throws IOException {
        Volume volume = rig.subsystem.namespace(1).volume();
        TestHost holder = rig.connect("a", 1);
        TestHost fenced = rig.connect("b", 2);
        holder.register(Reservation.REGISTER, 0, 0xA);
        holder.acquire(Reservation.ACQUIRE, ReservationType.WRITE_EXCLUSIVE.code(), 0xA, 0);

        rig.await(rig.subsystem.removeNamespace(1));
        rig.await(volume.resize(2L << 30));
        assertThat(rig.await(volume.flush())).isEqualTo(BlockStatus.OK);
        rig.subsystem.addNamespace(volume, new NamespaceOptions(1, volume.identity(), volume.identity(), 1));

        assertThat(fenced.write(1)).isEqualTo(Status.RESERVATION_CONFLICT);
        assertThat(holder.run(TestHost.blocks(IoOpcode.WRITE, (2L << 30) / VirtualDisk.BLOCK - 1, 1, 1)))
                .isZero();
    }

    @Test
    void decoratorsWrapEachLoopsChannelFromTheStoreOutwards() throws IOException {
        VirtualDisk elsewhere = new VirtualDisk(rig.time);
        BlockChannel redirected = elsewhere.openChannel(() -> {});
        List<BlockChannel> wrapped = new ArrayList<>();
        rig.registry.volumes().setDecorators(List.of((_, _, _) -> redirected, (_, channel, _) -> {
            wrapped.add(channel);
            return channel;
        }));

        assertThat(rig.connect("a", 1).write(7)).isZero();
        assertThat(wrapped).containsExactly(redirected);
        assertThat(List.of(rig.disk.firstByteOf(0), elsewhere.firstByteOf(0))).containsExactly(0, 7);
    }
}
