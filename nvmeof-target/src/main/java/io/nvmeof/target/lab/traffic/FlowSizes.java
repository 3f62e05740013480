package io.nvmeof.target.lab.traffic;

import java.util.Comparator;
import java.util.List;
import java.util.random.RandomGenerator;

/** A distribution of flow sizes: points of its cumulative curve, with straight lines between them. */
public record FlowSizes(List<Point> points) {
    /** A web search cluster's, as the simulator of HPCC (Li et al., SIGCOMM 2019) has it. */
    public static final FlowSizes WEB_SEARCH = new FlowSizes(List.of(
            new Point(0, 0),
            new Point(10_000, 0.15),
            new Point(20_000, 0.2),
            new Point(30_000, 0.3),
            new Point(50_000, 0.4),
            new Point(80_000, 0.53),
            new Point(200_000, 0.6),
            new Point(1_000_000, 0.7),
            new Point(2_000_000, 0.8),
            new Point(5_000_000, 0.9),
            new Point(10_000_000, 0.97),
            new Point(30_000_000, 1)));

    /** This share of the flows has at most so many bytes. None is smaller than the first point. */
    public record Point(long bytes, double share) {}

    public FlowSizes {
        points = points.stream().sorted(Comparator.comparingLong(Point::bytes)).toList();
        if (points.isEmpty() || points.getLast().share() != 1) {
            throw new IllegalArgumentException(
                    "give each size the share of flows that are no larger, and so the largest 100%");
        }
        for (int i = 1; i < points.size(); i++) {
            if (points.get(i).share() < points.get(i - 1).share()) {
                throw new IllegalArgumentException("the shares are cumulative, so they cannot fall as the sizes rise");
            }
        }
    }

    public static FlowSizes fixed(long bytes) {
        return new FlowSizes(List.of(new Point(bytes, 1)));
    }

    public double meanBytes() {
        Point below = new Point(points.getFirst().bytes(), 0);
        double mean = 0;
        for (Point point : points) {
            mean += (point.share() - below.share()) * (point.bytes() + below.bytes()) / 2;
            below = point;
        }
        return mean;
    }

    long maxBytes() {
        return points.getLast().bytes();
    }

    long draw(RandomGenerator random) {
        double share = random.nextDouble();
        Point below = new Point(points.getFirst().bytes(), 0);
        for (Point point : points) {
            if (share < point.share()) {
                double along = (share - below.share()) / (point.share() - below.share());
                return Math.max(1, below.bytes() + Math.round(along * (point.bytes() - below.bytes())));
            }
            below = point;
        }
        throw new AssertionError("the last share is 1");
    }
}
