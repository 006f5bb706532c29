package example;

import dev.gex.Gex;
import dev.gex.ReduceOp;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.NullMarked;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * Trains a logistic regression in a barrier stage, whose tasks add up their gradients with {@code allReduce}, and
 * compares it with a sequential run. It trains twice in the same executors, and then once more with one of them killed.
 */
@NullMarked
public final class LogisticRegression {
    private static final int TASKS = 2;
    private static final int FEATURES = 16;
    private static final int STEPS = 200;

    /** A point is its features, and then its label. */
    private static final int LABEL = FEATURES;

    private record Model(long process, double[] weights) implements Serializable {}

    private LogisticRegression() {}

    public static void main(String[] args) {
        List<double[]> points = points(10_000);
        double[] expected = train(points, points.size(), gradient -> {});
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("Gex"))) {
            JavaRDD<double[]> data = spark.parallelize(points, TASKS);
            for (int round = 0; round < 2; round++) {
                List<Model> models = trainInBarrierStage(data, points.size(), false);
                double error = models.stream()
                        .mapToDouble(model -> distance(model.weights(), expected))
                        .max()
                        .orElseThrow();
                System.out.printf(
                        "%s the sequential model in the processes %s%n",
                        error < 1e-9 ? "equals" : "differs from",
                        models.stream().map(Model::process).sorted().toList());
            }
            try {
                trainInBarrierStage(data, points.size(), true);
            } catch (Exception e) {
                System.out.println("the stage with a killed executor has failed: "
                        + e.getClass().getSimpleName());
            }
        }
    }

    private static List<Model> trainInBarrierStage(JavaRDD<double[]> data, int total, boolean kill) {
        ClassTag<Model> tag = ClassTag.apply(Model.class);
        return data.rdd()
                .barrier()
                .mapPartitions(new Task(total, kill), false, tag)
                .toJavaRDD()
                .collect();
    }

    /** Spark has no Java form of a barrier stage, so this is a Scala function. */
    private record Task(int total, boolean kill)
            implements scala.Function1<scala.collection.Iterator<double[]>, scala.collection.Iterator<Model>>,
                    Serializable {
        @Override
        public scala.collection.Iterator<Model> apply(scala.collection.Iterator<double[]> partition) {
            List<double[]> mine = new ArrayList<>();
            CollectionConverters.asJava(partition).forEachRemaining(mine::add);
            BarrierTaskContext task = BarrierTaskContext.get();
            Gex.AllGather exchange =
                    bytes -> Arrays.stream(task.allGather(Base64.getEncoder().encodeToString(bytes)))
                            .map(Base64.getDecoder()::decode)
                            .toList();
            List<Model> result = new ArrayList<>();
            Gex.builder()
                    .join(task.partitionId(), task.numPartitions(), exchange)
                    .runRank("REGRESSION", client -> {
                        double[] weights = train(mine, total, gradient -> {
                            client.world().collectives().allReduce(gradient, ReduceOp.ADD);
                            if (kill && task.partitionId() == 0) {
                                Runtime.getRuntime().halt(137);
                            }
                        });
                        result.add(new Model(ProcessHandle.current().pid(), weights));
                    });
            return CollectionConverters.asScala(result.iterator());
        }
    }

    /** Gradient descent on some of the {@code total} points. {@code sum} turns their gradient into that of all. */
    private static double[] train(List<double[]> points, int total, Consumer<double[]> sum) {
        double[] weights = new double[FEATURES];
        for (int step = 0; step < STEPS; step++) {
            double[] gradient = new double[FEATURES];
            for (double[] point : points) {
                double score = 0;
                for (int i = 0; i < FEATURES; i++) {
                    score += weights[i] * point[i];
                }
                double error = 1 / (1 + Math.exp(-score)) - point[LABEL];
                for (int i = 0; i < FEATURES; i++) {
                    gradient[i] += error * point[i];
                }
            }
            sum.accept(gradient);
            Arrays.setAll(weights, i -> weights[i] - gradient[i] / total);
        }
        return weights;
    }

    private static List<double[]> points(int count) {
        Random random = new Random(1);
        return Stream.generate(() -> {
                    double[] point = random.doubles(FEATURES + 1, -1, 1).toArray();
                    point[LABEL] = point[0] - 2 * point[1] + random.nextGaussian() > 0 ? 1 : 0;
                    return point;
                })
                .limit(count)
                .toList();
    }

    private static double distance(double[] one, double[] other) {
        return IntStream.range(0, FEATURES)
                .mapToDouble(i -> Math.abs(one[i] - other[i]))
                .max()
                .orElseThrow();
    }
}
