import example.shop.Sale;
import java.io.IOException;
import tuplewire.Blobs;

/** A consumer that has the second version. A bridge in front of it migrates the first. */
public final class Consumer {
    private Consumer() {}

    public static void main(String[] arguments) throws IOException {
        for (byte[] blob; (blob = Blobs.read(System.in)) != null; ) {
            for (Sale.View sale : Sale.views(blob)) {
                System.out.println("Java: " + sale.sku() + " for " + sale.price() + " " + sale.currency());
            }
        }
    }
}
