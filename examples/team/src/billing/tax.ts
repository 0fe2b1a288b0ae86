export const tax = (cents: number) => Math.round(cents / 5);
