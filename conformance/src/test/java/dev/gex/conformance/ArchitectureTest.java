package dev.gex.conformance;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaModifier.FINAL;
import static com.tngtech.archunit.core.domain.JavaModifier.STATIC;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Reduction;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Reclaimer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses GEX = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("dev.gex");

    /** The API types whose static factories make the implementations. */
    private static final DescribedPredicate<JavaClass> FACTORIES =
            JavaClass.Predicates.belongToAnyOf(Gex.class, Memory.class, Event.class, Reduction.class);

    @ParameterizedTest
    @CsvSource({
        "dev.gex.spi, dev.gex.plugin dev.gex.internal.memory",
        "dev.gex.plugin, dev.gex",
        "dev.gex.internal.., dev.gex.spi dev.gex.plugin",
        "dev.gex.libc, dev.gex.internal.memory",
        "dev.gex.conduit.smp.., dev.gex.spi dev.gex.libc dev.gex.internal.memory",
        "dev.gex.conduit.udp.., dev.gex.spi dev.gex.libc dev.gex.internal.memory",
        "dev.gex.conduit.ofi.., dev.gex.spi dev.gex.libc dev.gex.internal.memory",
        "dev.gex.launch.., dev.gex.spi dev.gex.libc dev.gex.internal.setup",
        "dev.gex.run.., dev.gex.spi dev.gex.plugin dev.gex.internal.membership dev.gex.internal.setup",
        "dev.gex.array, dev.gex.runtime dev.gex.window",
        "dev.gex.legacy.., dev.gex.spi",
        "dev.gex.runtime.., dev.gex.spi dev.gex.internal.aggregate dev.gex.internal.call dev.gex.internal.rpc dev.gex.internal.client dev.gex.internal.rma"
                + " dev.gex.internal.segment dev.gex.internal.progress dev.gex.internal.memory dev.gex.internal.setup",
        "dev.gex.window.., dev.gex.spi dev.gex.internal.vis dev.gex.internal.rpc dev.gex.internal.client dev.gex.internal.rma"
                + " dev.gex.internal.segment dev.gex.internal.progress dev.gex.internal.memory dev.gex.internal.setup"
    })
    void eachPartUsesOnlyTheApiAndWhatLiesBelowIt(String part, String allowed) {
        noClasses()
                .that()
                .resideInAPackage(part)
                .should()
                .dependOnClassesThat(resideInAPackage("dev.gex..")
                        .and(DescribedPredicate.not(resideInAnyPackage("dev.gex", part)))
                        .and(DescribedPredicate.not(resideInAnyPackage(allowed.split(" ")))))
                .check(GEX);
    }

    /** A package's documentation is the one statement of what it may use, so that the two cannot drift apart. */
    @Test
    void eachInternalPackageUsesOnlyThePackagesThatItsDocumentationNames() throws IOException {
        String prefix = "dev.gex.internal.";
        List<String> parts = GEX.stream()
                .map(JavaClass::getPackageName)
                .filter(name -> name.startsWith(prefix))
                .distinct()
                .toList();
        assertThat(parts).hasSizeGreaterThan(10);
        for (String part : parts) {
            String text = Files.readString(
                            Path.of("../gex-core/src/main/java", part.replace('.', '/'), "package-info.java"))
                    .replaceAll("\\s*\\n \\*\\s*", " ");
            Matcher sentence =
                    Pattern.compile("(may use|uses no other)(.*?)\\.( |/|$)").matcher(text);
            assertThat(sentence.find()).as("%s says what it may use", part).isTrue();
            String[] allowed = Stream.concat(
                            Stream.of(part, part + ".."),
                            Pattern.compile("\\{@code ([a-z.]+)}")
                                    .matcher(sentence.group(2))
                                    .results()
                                    .map(name -> prefix + name.group(1)))
                    .toArray(String[]::new);
            noClasses()
                    .that()
                    .resideInAPackage(part)
                    .should()
                    .dependOnClassesThat(
                            resideInAPackage(prefix + ".").and(DescribedPredicate.not(resideInAnyPackage(allowed))))
                    .check(GEX);
        }
    }

    @Test
    void onlyTheFactoriesLookBehindTheApi() {
        noClasses()
                .that(resideInAPackage("dev.gex").and(DescribedPredicate.not(FACTORIES)))
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.gex.*..")
                .check(GEX);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(FACTORIES, alwaysTrue())
                .check(GEX);
    }

    @Test
    void allRawAccessIsInOneClass() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Raw.class)
                .should()
                .accessClassesThat()
                .haveNameMatching(
                        "org\\.agrona\\.Unsafe.*|(sun|jdk\\.internal)\\.misc\\.Unsafe|com\\.kenai\\.jffi\\.MemoryIO")
                .check(GEX);
    }

    @Test
    void onlyTheBindingsUseJffiAndJnrFfi() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.gex.libc")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.kenai..")
                .check(GEX);
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.gex.libc", "dev.gex.launch")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("jnr..")
                .check(GEX);
    }

    /** The reclaimer counts native memory, which belongs to the process. */
    @Test
    void theCoreHasNoStaticVariables() {
        fields().that()
                .haveModifier(STATIC)
                .and()
                .areDeclaredInClassesThat()
                .resideInAnyPackage(
                        "dev.gex", "dev.gex.spi", "dev.gex.runtime..", "dev.gex.window..", "dev.gex.internal..")
                .and()
                .areNotDeclaredIn(Reclaimer.class)
                .should()
                .haveModifier(FINAL)
                .check(GEX);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(GEX.stream().map(JavaClass::getPackage).distinct())
                .allMatch(part -> part.isAnnotatedWith(NullMarked.class));
    }
}
