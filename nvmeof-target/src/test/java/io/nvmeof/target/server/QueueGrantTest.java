package io.nvmeof.target.server;

import static io.nvmeof.target.server.TwoPortRig.NQN;
import static io.nvmeof.target.server.TwoPortRig.options;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The target has room for 64 queues, and 32 from one address. */
class QueueGrantTest {
    private static final HostOptions GREEDY = options("greedy").withIoQueues(192);

    @AutoClose
    private final TwoPortRig rig = new TwoPortRig(new Limits(256, 1024, 64, null, 4096, null));

    @Test
    void laterControllersOfAnAddressGetFewerQueuesAndAllOfThemConnect() throws IOException {
        Initiator host = rig.newInitiator();
        for (int expected : List.of(24, 5)) {
            assertThat(host.connect(rig.endpoint(1), NQN, GREEDY).ioQueues()).hasSize(expected);
        }
    }

    @Test
    void hostsThatConnectAtOnceAreNotGrantedTheSameRoom() {
        List<CompletableFuture<Controller>> connecting = IntStream.range(0, 4)
                .mapToObj(index -> rig.newInitiator().connectAsync(rig.endpoint(1 + index % 2), NQN, GREEDY))
                .toList();

        assertThat(connecting.stream().map(each -> rig.await(each).ioQueues().size()))
                .containsExactlyInAnyOrder(24, 24, 9, 3);
    }

    @Test
    void withNoRoomAtAllSetFeaturesFailsAndMayBeRetried() throws IOException {
        Initiator host = rig.newInitiator();
        host.connect(rig.endpoint(1), NQN, GREEDY);
        Controller second = host.connect(rig.endpoint(1), NQN, GREEDY);
        TestHost last = withoutQueues(host);

        assertThat(askForAll(last).status()).isEqualTo(Status.INTERNAL_ERROR);
        second.close();
        rig.settle();
        assertThat(granted(askForAll(last))).isEqualTo(5);
    }

    @Test
    void aHostThatOpensItsQueuesOnlyAsItNeedsThemKeepsNoRoomFromOthers() throws IOException {
        Initiator host = rig.newInitiator();
        TestHost first = withoutQueues(host);
        TestHost second = withoutQueues(host);
        assertThat(granted(askForAll(first))).isEqualTo(23);
        first.identify(Cns.ACTIVE_NAMESPACES, 0);

        assertThat(granted(askForAll(second))).isEqualTo(23);
    }

    @Test
    void roomIsKeptForHalfAMinute() throws IOException {
        Initiator host = rig.newInitiator();
        TestHost first = withoutQueues(host);
        TestHost second = withoutQueues(host);
        askForAll(first);
        assertThat(granted(askForAll(second))).isEqualTo(6);

        rig.time.runFor(Duration.ofSeconds(30));

        assertThat(granted(askForAll(second))).isEqualTo(23);
    }

    private TestHost withoutQueues(Initiator host) throws IOException {
        return new TestHost(rig, host.connect(rig.endpoint(1), NQN, GREEDY.withIoQueues(0)));
    }

    private static Command askForAll(TestHost host) {
        return host.admin(
                TestHost.command(AdminOpcode.SET_FEATURES, Feature.NUMBER_OF_QUEUES, Feature.numberOfQueues(1024), 0));
    }

    private static int granted(Command answer) {
        assertThat(answer.status()).isZero();
        return Feature.submissionQueues((int) answer.result());
    }
}
