export const routes = ["/invoices"];
