package io.nvmeof.target.fuzz;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import java.util.ArrayList;
import java.util.List;

/** Commands and SGLs into a connected controller, over RDMA. Some packets are lost, and the host may vanish. */
public final class CapsuleFuzzer {
    private static final Rig RIG = new Rig(_ -> false);

    private final List<VerbsQueue> queues = new ArrayList<>();
    private final Input input;
    private final int lossInterval;
    private int packetCount;

    private CapsuleFuzzer(Input input) {
        this.input = input;
        lossInterval = input.oneIn(4) ? input.oneOf(29, 37, 53) : Integer.MAX_VALUE;
    }

    public static void fuzzerTestOneInput(byte[] bytes) {
        RIG.run(new CapsuleFuzzer(new Input(bytes))::play);
    }

    private void play() {
        boolean vanishes = input.oneIn(8);
        boolean leavesEarly = input.oneIn(2);
        HostScript script = new HostScript(RIG, this::open);
        RIG.tap = _ -> false;
        script.start();
        RIG.tap = this::observe;
        script.play(input);
        if (!leavesEarly) {
            script.expectAnswers();
        }
        if (vanishes) {
            RIG.vanish();
        }
        script.close();
    }

    private HostQueue open(int queueId, int entries, Input choices) {
        queues.add(new VerbsQueue(RIG, queueId, entries, choices.oneOf(List.of(PathMtu.MTU_4096, PathMtu.MTU_1024))));
        return queues.getLast();
    }

    private boolean observe(Frame frame) {
        if (frame.isTo(Rig.HOST)) {
            queues.forEach(queue -> queue.checkAccess(frame));
        }
        return ++packetCount % lossInterval == 0;
    }
}
