package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.LogPage;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A full subsystem whose IDs lie far apart. */
class NamespaceIdsTest {
    private static final int STEP = 4_000_000;

    private final TwoPortRig rig = new TwoPortRig();

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void everyListHoldsThemAllInOrder() throws IOException {
        TestHost host = rig.connect("a", 1);
        fill();

        assertThat(host.identify(Cns.ACTIVE_NAMESPACES, 0).getInt(4092)).isEqualTo(idAt(1023));
        assertThat(host.identify(Cns.ACTIVE_NAMESPACES, idAt(1000)).getInt(0)).isEqualTo(idAt(1001));
        assertThat(host.log(LogPage.ANA, 8192).getInt(16 + 32 + 4092)).isEqualTo(idAt(1023));
        assertThat(host.log(LogPage.CHANGED_NAMESPACES, 4096).getInt(4088)).isEqualTo(idAt(1023));
        assertThat(host.run(TestHost.blocks(IoOpcode.READ, 0, 1, 0).beforeSend(sqe -> sqe.nsid(idAt(1023)))))
                .isZero();
        List<NamespaceConfig> tooMany = IntStream.rangeClosed(1, 1025)
                .mapToObj(nsid -> NamespaceConfig.of(nsid, ImageOptions.Backend.MEMORY, null, 512L, null, false))
                .toList();
        assertThatThrownBy(() -> SubsystemConfig.of("a", tooMany)).hasMessageContaining("at most 1024 namespaces");
    }

    @Test
    void moreChangesThanTheLogHoldsAreReportedAsAll() throws IOException {
        TestHost host = rig.connect("a", 1);
        fill();
        rig.await(rig.subsystem.removeNamespace(1));
        add(2);

        DirectBuffer changed = host.log(LogPage.CHANGED_NAMESPACES, 4096);

        assertThat(changed.getInt(0)).isEqualTo(0xFFFF_FFFF);
        assertThat(changed.getInt(4)).isZero();
    }

    private void fill() {
        for (int index = 1023; index > 0; index--) {
            add(idAt(index));
        }
    }

    private void add(int nsid) {
        rig.subsystem.addNamespace(nsid, new VirtualDisk(rig.time));
    }

    private static int idAt(int index) {
        return (int) ((long) index * STEP);
    }
}
